"""A connection whose writes wait for approval stays that way, whatever its client does."""

import io
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.test import RequestFactory
from django.utils import timezone
from oauth2_provider.contrib.rest_framework import OAuth2Authentication
from oauth2_provider.models import AccessToken, Application
from oauth2_provider.views import TokenView
from rest_framework.request import Request

from mcp_endpoint.oauth.authentication import MCPTokenAuthentication
from mcp_endpoint.oauth.connections import disconnect
from mcp_endpoint.oauth.tokens import issue_token
from tests.mcp_endpoint.oauth.host import EVERY_SCOPE, access_of, answer_in


def test_consent_offers_it_and_the_client_is_told_the_usual_scopes(host):
    assert "Change, after I approve each one" in host.ask().text
    tokens = host.connect("approve")
    assert tokens["scope"] == EVERY_SCOPE
    assert access_of(tokens) == "approve"
    assert access_of(host.connect("write")) == "write"


def test_the_command_makes_such_a_token(user):
    output = io.StringIO()
    call_command("mcp_token", "user", "--approve-each", stdout=output)
    assert access_of({"access_token": output.getvalue().strip()}) == "approve"


@pytest.mark.parametrize(
    ("scope", "access"),
    [
        (None, "approve"),
        (EVERY_SCOPE, "approve"),
        ("inventory:write", "approve"),
        ("claudeai", "approve"),
        ("approve-each:inventory:write", "approve"),
        ("inventory:write approve-each:inventory:write", "approve"),
        ("inventory:read", "read"),
    ],
)
def test_no_refresh_sheds_it(host, scope, access):
    old = host.connect("approve")
    new = host.refresh(old, scope=scope).json()
    repeated = host.refresh(old, scope=EVERY_SCOPE).json()
    later = host.refresh(new, scope=EVERY_SCOPE).json()
    assert [access_of(each) for each in (new, repeated, later)] == [access] * 3


def test_a_refresh_at_the_toolkits_own_view_does_not_shed_it(host):
    form = {"grant_type": "refresh_token", "client_id": host.client_id, "scope": "inventory:write"}
    form["refresh_token"] = host.connect("approve")["refresh_token"]
    response = TokenView.as_view()(RequestFactory().post("/o/token/", form))
    assert b"invalid_scope" in response.content


def test_a_code_exchange_that_names_scopes_does_not_shed_it(host):
    tokens = host.exchange(host.approve("approve")["code"], scope="inventory:write").json()
    assert access_of(tokens) == "approve"


@pytest.mark.parametrize("scope", ["inventory:write", EVERY_SCOPE, "claudeai"])
@pytest.mark.parametrize("registers_again", [False, True])
def test_asking_again_suggests_approval_whatever_the_app_puts_in_the_address(
    host, scope, registers_again
):
    host.connect("approve")
    if registers_again:
        host.register()
    assert 'value="approve" checked' in host.ask(scope=scope, access="write").text
    assert access_of(host.connect(scope=scope)) == "approve"


def test_a_client_that_skips_consent_keeps_it(host):
    host.connect("approve")
    Application.objects.update(skip_authorization=True)
    assert access_of(host.exchange(answer_in(host.ask())["code"]).json()) == "approve"


def test_rest_refuses_such_a_token_and_none_is_made_for_rest(host, user):
    for secret in host.connect("approve")["access_token"], issue_token(user, approve_each=True):
        headers = {"Authorization": f"Bearer {secret}"}
        assert host.http.post("/api/v1/changes/", headers=headers).status_code == 401
    with pytest.raises(ValueError, match="REST writes at once"):
        issue_token(user, audience="api", approve_each=True)


def test_to_the_toolkits_own_authenticator_it_is_a_read_only_token(host):
    headers = {"Authorization": f"Bearer {host.connect('approve')['access_token']}"}
    request = Request(RequestFactory().get("/mcp", headers=headers, SERVER_NAME="localhost"))
    _, token = OAuth2Authentication().authenticate(request)
    assert token.allow_scopes(["inventory:read"])
    assert not token.allow_scopes(["inventory:write"])


def current_token(user, client_id, since):
    return MCPTokenAuthentication().current_token(user, client_id, since)


def test_a_connection_has_a_current_token_through_refreshes_and_expiry(host, user):
    tokens = host.connect("approve")
    asked = timezone.now()
    host.refresh(tokens)
    AccessToken.objects.update(expires=timezone.now() - timedelta(days=2))
    token = current_token(user, host.client_id, asked)
    assert (token.scope, token.approve_each) == (EVERY_SCOPE, True)
    AccessToken.objects.update(expires=timezone.now() - timedelta(days=31))
    assert current_token(user, host.client_id, asked) is None


@pytest.mark.parametrize("by_the_host", [False, True])
def test_a_connection_that_was_revoked_and_made_anew_has_none(host, user, by_the_host):
    tokens = host.connect("approve")
    asked = timezone.now()
    if by_the_host:
        host.post("/oauth/revoke", token=tokens["refresh_token"])
    else:
        disconnect(user, Application.objects.get())
    host.connect("approve")
    assert current_token(user, host.client_id, asked) is None


def test_a_personal_token_is_its_own_current_token(user):
    issue_token(user)
    token = current_token(user, Application.objects.get().client_id, timezone.now())
    assert (token.pk, token.approve_each) == (AccessToken.objects.get().pk, False)
