import pytest
from django.contrib.auth.models import User
from django.core.cache import cache
from oauth2_provider.cimd import CIMDError, SafeMetadataFetcher

from tests.mcp_endpoint.oauth.host import Host


@pytest.fixture(autouse=True)
def own_cache(settings):
    settings.CACHES = settings.CACHES | {
        "default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "LOCATION": "oauth"}
    }
    cache.clear()


@pytest.fixture(autouse=True)
def documents(monkeypatch):
    """Metadata documents by address. It replaces the fetch in every test, so none goes out."""
    published = {}

    def fetch(self, client_id):
        if client_id not in published:
            raise CIMDError("not published")
        return {"client_id": client_id} | published[client_id], 300

    monkeypatch.setattr(SafeMetadataFetcher, "fetch", fetch)
    return published


@pytest.fixture
def toolkit(settings):
    """Change some of the toolkit's settings."""

    def change(**options):
        settings.OAUTH2_PROVIDER = settings.OAUTH2_PROVIDER | options

    return change


@pytest.fixture
def rest_api(settings):
    """The path of a REST view, in a project whose REST API takes personal tokens."""
    settings.ROOT_URLCONF = "tests.mcp_endpoint.oauth.rest_api"
    classes = ["mcp_endpoint.oauth.authentication.APITokenAuthentication"]
    settings.REST_FRAMEWORK = settings.REST_FRAMEWORK | {"DEFAULT_AUTHENTICATION_CLASSES": classes}
    return "/rest/me/"


@pytest.fixture
def user(db):
    """Not staff."""
    return User.objects.create_user("user", password="user-password")


@pytest.fixture
def new_host(user):
    return Host(user)


@pytest.fixture
def host(new_host):
    assert new_host.register().status_code == 201
    return new_host
