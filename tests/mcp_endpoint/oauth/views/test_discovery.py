import pytest

from mcp_endpoint import configure
from tests.mcp_endpoint.oauth.host import EVERY_SCOPE, MCP_URL, answer_in

SERVER_DOCUMENT = "/.well-known/oauth-authorization-server"
RESOURCE_DOCUMENT = "/.well-known/oauth-protected-resource"
BROWSER_APP = "https://app.example"


@pytest.mark.parametrize("suffix", ["", "/mcp", "/mcp/"])
def test_either_form_of_the_resource_document_names_the_endpoint(client, suffix):
    document = client.get(RESOURCE_DOCUMENT + suffix).json()
    assert document["resource"] == MCP_URL
    assert document["authorization_servers"] == [client.get(SERVER_DOCUMENT).json()["issuer"]]
    assert set(document["scopes_supported"]) == set(EVERY_SCOPE.split())


def test_server_metadata_lists_only_what_works(client):
    document = client.get(SERVER_DOCUMENT).json()
    assert document["grant_types_supported"] == ["authorization_code", "refresh_token"]
    assert document["response_types_supported"] == ["code"]
    assert document["code_challenge_methods_supported"] == ["S256"]
    assert "none" in document["token_endpoint_auth_methods_supported"]
    assert document["client_id_metadata_document_supported"]
    assert document["authorization_response_iss_parameter_supported"]


def test_a_call_without_a_token_is_told_where_to_sign_in_and_what_to_ask_for(client, db):
    response = client.post("/mcp", {}, "application/json")
    assert response.status_code == 401
    assert response["WWW-Authenticate"] == (
        f'Bearer scope="{EVERY_SCOPE}",resource_metadata="http://localhost{RESOURCE_DOCUMENT}/mcp"'
    )


def test_a_bad_token_is_called_invalid(host):
    assert 'error="invalid_token"' in host.call({"access_token": "wrong"})["WWW-Authenticate"]


def test_a_missing_scope_gets_a_challenge_that_keeps_the_granted_scopes(host, notes):
    call = {"name": "create_note", "arguments": {"title": "Milk"}}
    response = host.call(host.connect("read"), "tools/call", call)
    assert response.status_code == 403
    challenge = response["WWW-Authenticate"]
    assert 'error="insufficient_scope"' in challenge
    assert 'scope="inventory:read esa:read inventory:write"' in challenge
    assert "resource_metadata=" in challenge


def test_behind_a_tls_proxy_every_address_follows_from_the_public_url(host, settings, toolkit):
    public = "https://stock.example"
    configured = {}
    configure(configured, public_url=public, scopes=settings.OAUTH2_PROVIDER["SCOPES"])
    settings.MCP_ENDPOINT = settings.MCP_ENDPOINT | configured["MCP_ENDPOINT"]
    toolkit(**configured["OAUTH2_PROVIDER"])

    server = host.http.get(SERVER_DOCUMENT).json()
    assert {name: url for name, url in server.items() if name.endswith("_endpoint")} == {
        "authorization_endpoint": f"{public}/oauth/authorize",
        "token_endpoint": f"{public}/oauth/token",
        "revocation_endpoint": f"{public}/oauth/revoke",
        "registration_endpoint": f"{public}/oauth/register",
    }
    assert host.http.get(RESOURCE_DOCUMENT).json()["resource"] == f"{public}/mcp"
    assert f'"{public}/.well-known' in host.call({"access_token": "x"})["WWW-Authenticate"]
    assert answer_in(host.ask(resource=MCP_URL))["iss"] == server["issuer"] == public
    assert host.is_let_in(host.connect(resource=f"{public}:443/mcp"))


def preflight(client, path, origin):
    return client.options(
        path,
        headers={
            "Origin": origin,
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "authorization, mcp-method",
        },
    )


@pytest.fixture
def allowed_origin(settings):
    settings.MCP_ENDPOINT = settings.MCP_ENDPOINT | {"ALLOWED_ORIGINS": [BROWSER_APP]}


@pytest.mark.parametrize("path", ["/mcp", "/oauth/token", "/oauth/register/", "/oauth/revoke"])
def test_only_an_allowed_origin_passes_the_preflight(client, allowed_origin, path):
    response = preflight(client, path, BROWSER_APP)
    assert response.status_code == 204
    assert response["Access-Control-Allow-Origin"] == BROWSER_APP
    assert response["Access-Control-Allow-Headers"] == "authorization, mcp-method"
    assert "Access-Control-Allow-Credentials" not in response
    assert "Access-Control-Allow-Origin" not in preflight(client, path, "https://other.example")


def test_a_browser_app_can_read_the_challenge(client, allowed_origin, db):
    response = client.post("/mcp", {}, "application/json", headers={"Origin": BROWSER_APP})
    assert response.status_code == 401
    assert response["Access-Control-Allow-Origin"] == BROWSER_APP
    assert "WWW-Authenticate" in response["Access-Control-Expose-Headers"]


@pytest.mark.parametrize("path", [SERVER_DOCUMENT, f"{RESOURCE_DOCUMENT}/mcp"])
def test_any_origin_can_read_the_documents(client, path):
    assert preflight(client, path, "https://other.example")["Access-Control-Allow-Origin"] == "*"


@pytest.mark.parametrize("path", ["/oauth/authorize", "/oauth/apps/", "/admin/"])
def test_pages_get_no_cors(client, allowed_origin, db, path):
    assert "Access-Control-Allow-Origin" not in preflight(client, path, BROWSER_APP)
