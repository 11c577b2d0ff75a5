"""An AI host's side of the OAuth flow, with the person's browser beside it."""

import base64
import hashlib
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.test import Client, RequestFactory

from mcp_endpoint.oauth.authentication import MCPTokenAuthentication

MCP_URL = "http://localhost/mcp"
CALLBACK = "https://host.example/callback"
EVERY_SCOPE = "inventory:read inventory:write esa:read"
VERIFIER = "v" * 64
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode()[:43]


def present(parameters):
    return {name: value for name, value in parameters.items() if value is not None}


def answer_in(response):
    assert response.status_code == 302, response.content
    return dict(parse_qsl(urlsplit(response["Location"]).query))


def access_of(tokens):
    """What `/mcp` lets this token do: "read", "approve" or "write"."""
    headers = {"Authorization": f"Bearer {tokens['access_token']}"}
    _, token = MCPTokenAuthentication().authenticate(RequestFactory().post("/mcp", headers=headers))
    if "inventory:write" not in token.scope.split():
        return "read"
    return "approve" if token.approve_each else "write"


class Host:
    def __init__(self, user):
        self.browser = Client()
        self.browser.force_login(user)
        self.http = Client(enforce_csrf_checks=True)
        self.client_id = None
        self.client_secret = None
        self.redirect_uri = CALLBACK

    def register(self, **metadata):
        defaults = {
            "client_name": "Assistant",
            "redirect_uris": [CALLBACK],
            "token_endpoint_auth_method": "none",
        }
        response = self.http.post("/oauth/register", defaults | metadata, "application/json")
        if response.status_code == 201:
            self.client_id = response.json()["client_id"]
            self.client_secret = response.json().get("client_secret")
        return response

    def authorize_url(self, **parameters):
        defaults = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": self.redirect_uri,
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "state": "the state",
            "scope": EVERY_SCOPE,
            "resource": MCP_URL,
        }
        return f"/oauth/authorize?{urlencode(present(defaults | parameters), doseq=True)}"

    def ask(self, **parameters):
        return self.browser.get(self.authorize_url(**parameters))

    def approve(self, access=None, **parameters):
        assert self.ask(**parameters).status_code == 200
        form = present({"allow": "1", "access": access})
        return answer_in(self.browser.post(self.authorize_url(**parameters), form))

    def post(self, path, headers=None, **parameters):
        form = {"client_id": self.client_id, "client_secret": self.client_secret} | parameters
        return self.http.post(
            path,
            urlencode(present(form), doseq=True),
            "application/x-www-form-urlencoded",
            headers=headers,
        )

    def exchange(self, code, **parameters):
        defaults = {
            "grant_type": "authorization_code",
            "code": code,
            "code_verifier": VERIFIER,
            "redirect_uri": self.redirect_uri,
            "resource": MCP_URL,
        }
        return self.post("/oauth/token", **defaults | parameters)

    def connect(self, access=None, **parameters):
        code = self.approve(access, **parameters)["code"]
        response = self.exchange(code, resource=parameters.get("resource", MCP_URL))
        assert response.status_code == 200, response.content
        return response.json()

    def refresh(self, tokens, **parameters):
        form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
        return self.post("/oauth/token", **form | parameters)

    def call(self, tokens, method="ping", params=None):
        return self.http.post(
            "/mcp",
            present({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
            "application/json",
            headers={
                "Authorization": f"Bearer {tokens['access_token']}",
                "Accept": "application/json",
                "MCP-Protocol-Version": "2025-11-25",
            },
        )

    def is_let_in(self, tokens):
        status = self.call(tokens).status_code
        assert status in {200, 401}
        return status == 200
