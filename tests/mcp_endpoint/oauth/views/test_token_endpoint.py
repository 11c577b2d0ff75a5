import base64
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, RefreshToken

from mcp_endpoint.oauth.provider.validator import Validator
from mcp_endpoint.oauth.tokens import issue_token
from tests.mcp_endpoint.oauth.host import CALLBACK, EVERY_SCOPE, MCP_URL


def error_of(response):
    assert response.status_code in {400, 401}
    return response.json()["error"]


@pytest.mark.parametrize("resource", [MCP_URL, None, "", f"{MCP_URL}/", "http://LOCALHOST/"])
def test_however_a_host_names_the_resource_its_token_is_for_mcp_alone(host, rest_api, resource):
    tokens = host.connect(resource=resource)
    tokens = host.refresh(tokens, resource=resource).json()
    assert [each.resource for each in AccessToken.objects.all()] == [[MCP_URL]] * 2
    assert host.is_let_in(tokens)
    headers = {"Authorization": f"Bearer {tokens['access_token']}"}
    for path in rest_api, "/api/v1/items/":
        assert host.http.get(path, headers=headers).status_code == 401


def test_a_rest_token_is_refused_at_mcp(host, user):
    assert not host.is_let_in({"access_token": issue_token(user, audience="api")})


@pytest.mark.parametrize("resource", [[], ["https://other.example/mcp"], ["http://localhost"]])
def test_a_token_for_no_audience_or_another_is_refused_and_cannot_be_refreshed(host, resource):
    tokens = host.connect()
    AccessToken.objects.update(resource=resource)
    RefreshToken.objects.update(resource=resource)
    assert not host.is_let_in(tokens)
    assert error_of(host.refresh(tokens)) == "invalid_grant"


def test_no_token_is_issued_for_a_foreign_resource(host):
    foreign = "https://other.example/mcp"
    assert error_of(host.exchange(host.approve()["code"], resource=foreign)) == "invalid_target"
    assert error_of(host.refresh(host.connect(), resource=foreign)) == "invalid_target"


def test_a_token_in_the_query_string_is_refused(host):
    path = f"/mcp?access_token={host.connect()['access_token']}"
    assert host.http.post(path, {}, "application/json").status_code == 401


def test_a_deactivated_user_can_neither_call_nor_refresh_nor_exchange(host):
    tokens, code = host.connect(), host.approve()["code"]
    User.objects.update(is_active=False)
    assert not host.is_let_in(tokens)
    assert error_of(host.refresh(tokens)) == "invalid_grant"
    assert error_of(host.exchange(code)) == "invalid_grant"


def test_a_code_needs_its_verifier_and_works_once(host):
    code = host.approve()["code"]
    assert error_of(host.exchange(code, code_verifier="w" * 64)) == "invalid_grant"
    assert error_of(host.exchange(code, code_verifier=None)) == "invalid_request"
    assert host.exchange(code).status_code == 200
    assert error_of(host.exchange(code)) == "invalid_grant"


@pytest.mark.parametrize("refreshed", [False, True])
def test_a_code_that_is_used_again_ends_its_connection_and_no_other(host, refreshed):
    other, code = host.connect(), host.approve()["code"]
    tokens = host.exchange(code).json()
    if refreshed:
        tokens = host.refresh(tokens).json()
    assert host.is_let_in(tokens)
    assert error_of(host.exchange(code)) == "invalid_grant"
    assert not host.is_let_in(tokens)
    assert error_of(host.refresh(tokens)) == "invalid_grant"
    assert host.is_let_in(other)


def test_two_exchanges_of_a_code_at_once_leave_no_token(host, monkeypatch):
    def let_the_other_finish_first(validator, *args):
        monkeypatch.setattr(Validator, "save_bearer_token", save)
        assert host.exchange(code).status_code == 200
        save(validator, *args)

    code, save = host.approve()["code"], Validator.save_bearer_token
    monkeypatch.setattr(Validator, "save_bearer_token", let_the_other_finish_first)
    assert error_of(host.exchange(code)) == "invalid_grant"
    assert not AccessToken.objects.exists()


def test_a_used_code_ends_nothing_without_its_verifier_and_its_client(new_host):
    host = new_host
    host.register(token_endpoint_auth_method="client_secret_post")
    code = host.approve()["code"]
    tokens = host.exchange(code).json()
    assert error_of(host.exchange(code, code_verifier="w" * 64)) == "invalid_grant"
    assert error_of(host.exchange(code, code_verifier=None)) == "invalid_grant"
    assert error_of(host.exchange(code, client_secret="wrong")) == "invalid_client"
    host.register()
    assert error_of(host.exchange(code)) == "invalid_grant"
    assert host.is_let_in(tokens)


def test_the_exchange_needs_no_redirect_but_refuses_a_wrong_one(new_host):
    other = "https://host.example/other"
    new_host.register(redirect_uris=[other, CALLBACK])
    code = new_host.approve()["code"]
    assert error_of(new_host.exchange(code, redirect_uri=other)) == "invalid_request"
    assert new_host.exchange(code, redirect_uri=None).status_code == 200


def test_a_code_or_refresh_token_is_of_no_use_to_another_client(host):
    tokens, code = host.connect(), host.approve()["code"]
    host.register()
    assert error_of(host.exchange(code)) == "invalid_grant"
    assert error_of(host.refresh(tokens)) == "invalid_grant"


def test_a_project_may_use_the_toolkits_own_hashing_with_no_grace_period(host, toolkit):
    toolkit(REFRESH_TOKEN_GRACE_PERIOD_SECONDS=0, COMPLIANT_BCP_RFC9700_TOKEN_STORAGE=True)
    tokens = host.refresh(host.connect()).json()
    stored = str([*AccessToken.objects.values(), *RefreshToken.objects.values()])
    assert tokens["access_token"] not in stored
    assert tokens["refresh_token"] not in stored
    assert host.is_let_in(tokens)


def test_a_connection_lapses_after_thirty_idle_days(host):
    tokens = host.connect()
    AccessToken.objects.update(expires=timezone.now() - timedelta(days=29))
    tokens = host.refresh(tokens).json()
    AccessToken.objects.update(expires=timezone.now() - timedelta(days=31))
    assert error_of(host.refresh(tokens)) == "invalid_grant"


@pytest.mark.parametrize("scope", [EVERY_SCOPE, "claudeai"])
def test_a_refresh_gets_no_more_than_the_person_granted(host, scope):
    response = host.refresh(host.connect("read"), scope=scope)
    assert response.json()["scope"] == "inventory:read esa:read"


@pytest.mark.parametrize(
    "grant_type",
    ["client_credentials", "password", "openid", "urn:ietf:params:oauth:grant-type:device_code"],
)
def test_other_grants_are_refused_whatever_the_client_is_stored_as(host, grant_type):
    Application.objects.update(authorization_grant_type=grant_type.replace("t_c", "t-c"))
    response = host.post(
        "/oauth/token", grant_type=grant_type, username="user", password="user-password"
    )
    assert error_of(response) == "unsupported_grant_type"


@pytest.mark.parametrize("name", ["code", "client_id", "redirect_uri", "code_verifier"])
@pytest.mark.parametrize("value", ["\0", "日本語", "x" * 5000, ""])
def test_a_malformed_parameter_is_an_oauth_error(host, name, value):
    parameters = {"code": host.approve()["code"], name: value}
    assert error_of(host.exchange(**parameters)).startswith("invalid_")


@pytest.mark.parametrize("credentials", [b"nul\0:x", b"nul%00:x", b"\xff", b"no colon"])
def test_malformed_basic_credentials_are_an_oauth_error(host, credentials):
    headers = {"Authorization": f"Basic {base64.b64encode(credentials).decode()}"}
    assert error_of(host.exchange("code", client_id=None, headers=headers)) == "invalid_client"


@pytest.mark.parametrize("path", ["/oauth/token", "/oauth/revoke", "/oauth/register"])
@pytest.mark.parametrize("slash", ["", "/"])
def test_a_post_is_never_redirected(host, path, slash):
    response = host.http.post(path + slash, {}, "application/json")
    assert error_of(response).startswith("invalid_")
