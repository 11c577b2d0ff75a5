import io

import pytest
from django.contrib.admin.models import LogEntry as Note
from django.contrib.sessions.models import Session
from django.core.management import CommandError, call_command
from django.shortcuts import redirect
from django.utils import timezone
from oauth2_provider.models import AccessToken
from rest_framework.response import Response

from mcp_endpoint import current_call
from mcp_endpoint.models import AuditEntry
from tests.mcp_endpoint.notes import write_note
from tests.mcp_endpoint.registry.odd_api import VersionView


def doctor(*arguments, out=None):
    out = out or io.StringIO()
    call_command("mcp_doctor", "--user=owner", "-v2", *arguments, stdout=out)
    return " ".join(out.getvalue().split())


@pytest.mark.parametrize("listed", ["all", "search"])
def test_it_compares_every_read_that_it_can_and_changes_nothing(api, owner, listed):
    api(listed=listed)
    write_note(owner, "Tea")

    report = doctor()

    assert "same get_note " in report
    assert "refused list_teams" in report
    assert "skipped get_weather no value is known for city" in report
    assert report.endswith(" 0 different.")
    owner.refresh_from_db()
    assert owner.last_login is None
    assert [each.objects.count() for each in (Note, AuditEntry, AccessToken, Session)] == [
        1,
        0,
        0,
        0,
    ]


def test_a_difference_is_named_and_fails(api, owner, monkeypatch):
    def get(view, request):
        return Response({"at": timezone.now(), "tenant": None if current_call(request) else "acme"})

    monkeypatch.setattr(VersionView, "get", get)
    api()
    out = io.StringIO()

    with pytest.raises(CommandError, match="differ"):
        doctor(out=out)

    assert "tenant is 'acme' over REST, and None over MCP" in out.getvalue()
    assert doctor("--skip=get_version*").endswith(" 0 different.")


def test_clocks_credentials_and_mail_are_no_difference(api, owner, monkeypatch, mailoutbox):
    def get(view, request):
        owner.email = "owner@example.com"
        owner.email_user("Hello", "From a read")
        return Response({"at": timezone.now(), "api_key": "0123456789abcdef"})

    monkeypatch.setattr(VersionView, "get", get)
    api()

    assert "same get_version " in doctor()
    assert not mailoutbox


def test_it_says_when_mcp_is_not_reached(api, owner, settings):
    api()
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.sign_in_first"]

    with pytest.raises(CommandError, match="redirects to /login/"):
        doctor()


def sign_in_first(get_response):
    return lambda request: redirect("/login/")


def test_an_unknown_user_is_named(db):
    with pytest.raises(CommandError, match="no active user 'owner'"):
        doctor()
