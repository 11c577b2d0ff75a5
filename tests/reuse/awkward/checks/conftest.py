import secrets

import pytest
from clubs.models import Club, Member, Note
from django.contrib.auth.models import User
from django.core.cache import caches
from django.utils import timezone
from rest_framework.authtoken.models import Token
from rest_framework.test import APIClient

from mcp_endpoint.testing import MCPClient


@pytest.fixture(autouse=True)
def clean_state(db):
    for cache in caches.all():
        cache.clear()
    timezone.deactivate()


def _member(name, club, time_zone):
    """A member of a club of their own, which has one note."""
    user = User.objects.create_user(name)
    club = Club.objects.create(name=club)
    Member.objects.create(user=user, club=club, time_zone=time_zone, api_key=secrets.token_hex(16))
    user.note = Note.objects.create(club=club, title=f"{club} minutes")
    user.headers = {"Authorization": f"Token {Token.objects.create(user=user).key}"}
    return user


@pytest.fixture
def ann(db):
    return _member("ann", "Chess", "Asia/Tokyo")


@pytest.fixture
def ben(db):
    return _member("ben", "Rowing", "UTC")


@pytest.fixture
def options(settings):
    def change(**options):
        settings.MCP_ENDPOINT = {**settings.MCP_ENDPOINT, **options}

    return change


@pytest.fixture
def with_own_token(options):
    def connect(user, **headers):
        options(AUTHENTICATION_CLASSES=["rest_framework.authentication.TokenAuthentication"])
        return MCPClient(user, headers=user.headers | headers)

    return connect


@pytest.fixture(params=["oauth", "own token"])
def connect(request, with_own_token):
    """Makes a user's MCP client, once with OAuth and once with the project's own token."""
    return MCPClient if request.param == "oauth" else with_own_token


@pytest.fixture
def host(ann):
    return MCPClient(ann)


@pytest.fixture
def rest():
    return lambda user: APIClient(headers=user.headers)
