import base64

import pytest
from django.core.cache.backends.locmem import LocMemCache
from django.test import Client
from oauth2_provider.cimd import CIMDError, SafeMetadataFetcher
from oauth2_provider.models import Application
from urllib3 import HTTPResponse

from tests.mcp_endpoint.oauth.host import CALLBACK

DOCUMENT = "https://host.example/client.json"


@pytest.mark.parametrize(
    "metadata",
    [
        {"grant_types": ["authorization_code", "refresh_token", "client_credentials"]},
        {"client_name": None, "grant_types": None, "scope": None},
        {"client_name": "x" * 1000},
        {"token_endpoint_auth_method": "client_secret_post"},
    ],
)
def test_a_registration_is_narrowed_to_what_the_server_does(new_host, metadata):
    response = new_host.register(**metadata)
    assert response.status_code == 201
    assert response.json()["grant_types"] == ["authorization_code", "refresh_token"]
    assert "no-store" in response["Cache-Control"]
    assert new_host.is_let_in(new_host.connect())


def test_a_client_that_names_no_method_gets_a_secret_that_is_stored_hashed(new_host):
    response = new_host.register(token_endpoint_auth_method=None)
    assert response.json()["token_endpoint_auth_method"] == "client_secret_basic"
    assert new_host.client_secret not in Application.objects.get().client_secret
    code = new_host.approve()["code"]
    assert new_host.exchange(code, client_secret=None).status_code == 401
    basic = base64.b64encode(f"{new_host.client_id}:{new_host.client_secret}".encode()).decode()
    headers = {"Authorization": f"Basic {basic}"}
    assert new_host.exchange(code, client_secret=None, headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("metadata", "reason"),
    [
        ({"grant_types": ["client_credentials"]}, "Include authorization_code"),
        ({"grant_types": ["password", "refresh_token"]}, "Include authorization_code"),
        ({"token_endpoint_auth_method": "private_key_jwt"}, "Use one of: none"),
        ({"client_name": "nul\0"}, "client_name"),
        ({"client_name": "x" * 40_000}, "at most 32 KB"),
        ({"redirect_uris": []}, "redirect_uris"),
        ({"redirect_uris": CALLBACK}, "redirect_uris"),
        ({"redirect_uris": [CALLBACK, "http://host.example/callback"]}, "must use https"),
        ({"redirect_uris": ["http://localhost.host.example/"]}, "must use https"),
        ({"redirect_uris": [f"{CALLBACK} http://host.example/"]}, "not a full address"),
        ({"redirect_uris": ["http://localhost@host.example/"]}, "not a full address"),
        ({"redirect_uris": [f"{CALLBACK}#part"]}, "not a full address"),
        ({"redirect_uris": ["https:/callback"]}, "missing host"),
        ({"redirect_uris": ["javascript://x/%0Aalert(1)"]}, "one of these schemes"),
    ],
)
def test_a_refused_registration_says_why(new_host, metadata, reason):
    response = new_host.register(**metadata)
    assert response.status_code == 400
    assert reason in response.json()["error_description"]
    assert not Application.objects.exists()


@pytest.mark.parametrize("body", ["", "[]", "null", "{", "[" * 20_000, b"\xff"])
def test_a_body_that_is_no_json_object_is_refused(client, body):
    response = client.post("/oauth/register", body, "application/json")
    assert response.json()["error"] == "invalid_client_metadata"


@pytest.mark.parametrize("machine", ["localhost", "127.0.0.1", "[::1]"])
def test_a_loopback_redirect_may_use_any_port(new_host, machine):
    new_host.register(redirect_uris=[f"http://{machine}/callback"])
    new_host.redirect_uri = f"http://{machine}:58135/callback"
    assert "a program on this device" in new_host.ask().text
    assert new_host.is_let_in(new_host.connect())


def test_the_list_of_schemes_is_a_setting(new_host, toolkit):
    assert new_host.register(redirect_uris=["editor://oauth/done"]).status_code == 400
    toolkit(ALLOWED_REDIRECT_URI_SCHEMES=["https", "editor"])
    assert new_host.register(redirect_uris=["editor://oauth/done"]).status_code == 201


def test_registration_is_throttled_for_each_address(new_host):
    for number in range(31):
        new_host.http = Client(headers={"X-Forwarded-For": f"192.0.2.{number}"})
        response = new_host.register()
    assert (response.status_code, Application.objects.count()) == (429, 30)
    assert int(response["Retry-After"]) > 0
    new_host.http = Client(REMOTE_ADDR="192.0.2.1")
    assert new_host.register().status_code == 201


def test_registration_goes_on_without_the_cache(new_host, monkeypatch):
    def refuse(*args, **kwargs):
        raise ConnectionError

    monkeypatch.setattr(LocMemCache, "get", refuse)
    assert new_host.register().status_code == 201


def test_registration_can_be_switched_off_and_existing_clients_go_on(host, toolkit):
    toolkit(DCR_ENABLED=False)
    assert host.register().status_code == 404
    assert (
        "registration_endpoint" not in host.http.get("/.well-known/oauth-authorization-server").text
    )
    assert host.is_let_in(host.connect())


@pytest.fixture
def published(new_host, documents):
    new_host.client_id = DOCUMENT
    documents[DOCUMENT] = {"client_name": "Assistant", "redirect_uris": [CALLBACK]}
    return documents[DOCUMENT]


def test_the_consent_page_says_where_a_document_came_from(new_host, published):
    assert "name comes from host.example" in new_host.ask().text


@pytest.mark.parametrize(
    "fault",
    [
        {"client_id": "https://other.example/client.json"},
        {"client_secret": "shared"},
        {"token_endpoint_auth_method": "private_key_jwt"},
        {"token_endpoint_auth_method": "client_secret_basic"},
        {"grant_types": ["implicit"]},
        {"redirect_uris": [CALLBACK, "http://host.example/callback"]},
    ],
)
def test_an_unsafe_document_is_refused(new_host, published, fault):
    published.update(fault)
    assert new_host.ask().status_code == 400
    assert not Application.objects.exists()


def test_no_document_is_fetched_for_someone_who_has_not_signed_in(new_host, published):
    assert Client().get(new_host.authorize_url(prompt="none"))["Location"].startswith("/oauth/sign")
    assert new_host.exchange("code").status_code == 401
    assert new_host.post("/oauth/revoke", token="token").status_code == 401
    assert not Application.objects.exists()


def test_documents_can_be_limited_to_some_hosts(new_host, published, toolkit):
    toolkit(CIMD_ALLOWED_HOSTS=["other.example"])
    assert new_host.ask().status_code == 400
    toolkit(CIMD_ALLOWED_HOSTS=["host.example"])
    assert new_host.ask().status_code == 200


def test_documents_can_be_switched_off(new_host, published, toolkit):
    toolkit(CIMD_ENABLED=False)
    assert new_host.ask().status_code == 400
    server = new_host.http.get("/.well-known/oauth-authorization-server").json()
    assert not server.get("client_id_metadata_document_supported")


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        ("client_id document returned HTTP 403", "that site answered with HTTP 403"),
        ("client_id host resolves to a non-public address (10.1.2.3)", "could not reach"),
        ("client_id document is not valid JSON", "not one that this server can use"),
    ],
)
def test_a_document_that_cannot_be_had_is_explained_with_the_way_out(
    new_host, monkeypatch, caplog, error, shown
):
    def fail(self, client_id):
        raise CIMDError(error)

    monkeypatch.setattr(SafeMetadataFetcher, "fetch", fail)
    new_host.client_id = DOCUMENT
    for page in new_host.ask().text, new_host.ask().text:
        assert shown in page
        assert DOCUMENT in page
        assert "switch metadata documents off" in page
        assert "10.1.2.3" not in page
    [warning] = [each.message for each in caplog.records if each.name == "mcp_endpoint.oauth"]
    assert error in warning
    assert "CIMD_ENABLED" in warning


def test_the_toolkit_words_a_403_as_the_page_expects():
    with pytest.raises(CIMDError, match=r"returned HTTP 403$"):
        SafeMetadataFetcher()._read_document(HTTPResponse(status=403))
