"""Each host's requests, as people recorded them in public issue threads. None is contacted."""

import pytest

from tests.mcp_endpoint.oauth.host import EVERY_SCOPE

CODE_AND_REFRESH = ["authorization_code", "refresh_token"]
DEVICE_CODE = "urn:ietf:params:oauth:grant-type:device_code"
CLAUDE = "https://claude.ai/api/mcp/auth_callback"
CHATGPT = "https://chatgpt.com/connector_platform_oauth_redirect"
CURSOR = [
    "cursor://anysphere.cursor-mcp/oauth/callback",
    "https://www.cursor.com/agents/mcp/oauth/callback",
    "http://localhost:8787/callback",
]

# client_id, its document, the redirect used, and how the authorization request differs
BY_DOCUMENT = {
    # django-oauth/django-oauth-toolkit#1855
    "Claude": (
        "https://claude.ai/oauth/mcp-oauth-client-metadata",
        {
            "redirect_uris": [CLAUDE],
            "grant_types": [*CODE_AND_REFRESH, "urn:ietf:params:oauth:grant-type:jwt-bearer"],
            "token_endpoint_auth_method": "none",
        },
        CLAUDE,
        {"scope": "claudeai"},
    ),
    # anthropics/claude-code#37767 and #10572
    "Claude Code": (
        "https://claude.ai/oauth/claude-code-client-metadata",
        {
            "redirect_uris": ["http://localhost/callback", "http://127.0.0.1/callback"],
            "grant_types": CODE_AND_REFRESH,
            "token_endpoint_auth_method": "none",
        },
        "http://localhost:58135/callback",
        {"resource": None, "scope": "openid profile offline_access", "prompt": "consent"},
    ),
    # django-oauth/django-oauth-toolkit#1857
    "ChatGPT": (
        "https://chatgpt.com/oauth/client.json",
        {
            "redirect_uris": [CHATGPT],
            "grant_types": CODE_AND_REFRESH,
            "token_endpoint_auth_method": "private_key_jwt",
            "token_endpoint_auth_methods_supported": ["none", "private_key_jwt"],
            "jwks_uri": "https://chatgpt.com/oauth/jwks.json",
        },
        CHATGPT,
        {},
    ),
    "Visual Studio Code": (
        "https://vscode.dev/oauth/client-metadata.json",
        {
            "redirect_uris": ["http://127.0.0.1:33418/", "https://vscode.dev/redirect"],
            "grant_types": [*CODE_AND_REFRESH, DEVICE_CODE],
            "token_endpoint_auth_method": "none",
            "application_type": "native",
        },
        "http://127.0.0.1:59656/",
        {},
    ),
}

# name, redirects registered, the redirect used
BY_REGISTRATION = [
    # erp-mafia/accounted#2225
    *(("Cursor", CURSOR, used) for used in CURSOR),
    # microsoft/vscode#278512
    (
        "Visual Studio Code",
        [
            "https://insiders.vscode.dev/redirect",
            "https://vscode.dev/redirect",
            "http://127.0.0.1/",
            "http://127.0.0.1:33418/",
        ],
        "http://127.0.0.1:59656/",
    ),
    # anthropics/claude-ai-mcp#313
    ("Claude", [CLAUDE], CLAUDE),
]


def assert_connects_and_refreshes(host, name, **parameters):
    assert f"<bdi>{name}</bdi>" in host.ask(**parameters).text
    approval = host.browser.post(host.authorize_url(**parameters), {"allow": "1"})
    assert approval["Location"].startswith(f"{host.redirect_uri}?code=")
    tokens = host.refresh(host.connect(**parameters)).json()
    assert tokens["scope"] == EVERY_SCOPE
    assert host.is_let_in(tokens)


@pytest.mark.parametrize("name", BY_DOCUMENT)
def test_a_host_connects_by_its_metadata_document(new_host, documents, name):
    new_host.client_id, document, new_host.redirect_uri, parameters = BY_DOCUMENT[name]
    documents[new_host.client_id] = {"client_name": name, "response_types": ["code"]} | document
    assert_connects_and_refreshes(new_host, name, **parameters)


@pytest.mark.parametrize(("name", "registered", "used"), BY_REGISTRATION)
def test_a_host_connects_by_registering(new_host, name, registered, used):
    response = new_host.register(
        client_name=name, redirect_uris=registered, grant_types=CODE_AND_REFRESH
    )
    assert response.json()["redirect_uris"] == registered
    new_host.redirect_uri = used
    assert_connects_and_refreshes(new_host, name)
