import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application

from mcp_endpoint.models import AuditEntry
from mcp_endpoint.oauth import tasks
from mcp_endpoint.oauth.tokens import issue_token
from tests.mcp_endpoint.oauth.host import CALLBACK, EVERY_SCOPE, Host

APPS = "/oauth/apps/"


def revoke(host):
    pk = Application.objects.get(client_id=host.client_id).pk
    return host.browser.post(f"{APPS}{pk}/revoke/", follow=True)


def create_token(host, **choices):
    form = {"name": "Laptop", "audience": "mcp", "access": "read", "days": 30} | choices
    return host.browser.post(APPS, form)


def test_an_app_is_listed_once_with_its_last_use(host, user):
    host.connect()
    host.connect()
    page = host.browser.get(APPS).text
    assert page.count("<bdi>Assistant</bdi>") == 1
    assert "No recent use" in page
    AuditEntry.objects.create(user=user, client_id=host.client_id, at=timezone.now(), duration_ms=1)
    assert "Last used" in host.browser.get(APPS).text


def test_an_app_that_can_still_refresh_is_listed_and_one_that_cannot_is_not(host):
    host.connect()
    AccessToken.objects.update(expires=timezone.now() - timedelta(days=1))
    assert "Assistant" in host.browser.get(APPS).text
    AccessToken.objects.update(expires=timezone.now() - timedelta(days=31))
    assert "Assistant" not in host.browser.get(APPS).text


def test_revoking_ends_tokens_refreshes_in_grace_and_unused_codes(host):
    old = host.connect()
    new = host.refresh(old).json()
    code = host.approve()["code"]
    assert "No app is connected" in revoke(host).text
    assert not host.is_let_in(new)
    for attempt in host.refresh(old), host.refresh(new), host.exchange(code):
        assert attempt.json()["error"] == "invalid_grant"


def test_nobody_sees_or_revokes_anothers_connection(host):
    tokens = host.connect()
    colleague = Host(User.objects.create_user("colleague"))
    colleague.client_id = host.client_id
    assert "Assistant" not in colleague.browser.get(APPS).text
    revoke(colleague)
    assert host.is_let_in(tokens)


@pytest.mark.parametrize(
    ("access", "scope"), [("read", "inventory:read esa:read"), ("write", EVERY_SCOPE)]
)
def test_a_personal_token_is_shown_once_works_and_can_be_revoked(new_host, access, scope):
    response = create_token(new_host, access=access)
    assert "no-store" in response["Cache-Control"]
    secret = re.search(r'id="new-token">(.+?)<', response.text)[1]
    assert AccessToken.objects.get().scope == scope
    assert new_host.is_let_in({"access_token": secret})
    assert secret not in new_host.browser.get(APPS).text
    new_host.client_id = Application.objects.get().client_id
    revoke(new_host)
    assert not new_host.is_let_in({"access_token": secret})


@pytest.mark.parametrize("fault", [{"name": ""}, {"days": 9999}, {"audience": "all"}])
def test_a_bad_form_makes_no_token(new_host, rest_api, fault):
    assert 'class="errorlist"' in create_token(new_host, **fault).text
    assert not AccessToken.objects.exists()


def test_rest_tokens_are_offered_only_where_rest_takes_them(new_host, rest_api, settings):
    assert "REST API" in new_host.browser.get(APPS).text
    settings.REST_FRAMEWORK = {}
    assert "REST API" not in new_host.browser.get(APPS).text


def test_a_rest_tokens_last_use_is_shown(new_host, rest_api, user):
    headers = {"Authorization": f"Bearer {issue_token(user, audience='api')}"}
    assert "No recent use" in new_host.browser.get(APPS).text
    assert new_host.http.get(rest_api, headers=headers).json() == "user"
    assert "Last used" in new_host.browser.get(APPS).text


def test_a_personal_tokens_client_can_start_no_oauth_flow(new_host, user):
    issue_token(user)
    new_host.client_id = Application.objects.get().client_id
    assert new_host.ask().status_code == new_host.ask(redirect_uri=None).status_code == 400


@pytest.mark.parametrize("run", [tasks.clean_up, lambda: call_command("clean_up_oauth")])
def test_clean_up_deletes_only_clients_that_nobody_uses(new_host, user, run):
    long_ago = timezone.now() - timedelta(days=31)
    issue_token(user, name="expired token")
    new_host.register(client_name="lapsed")
    new_host.connect()
    AccessToken.objects.update(expires=long_ago)
    issue_token(user, name="token")
    Application.objects.create(name="by staff", redirect_uris=CALLBACK)
    new_host.register(client_name="never used")
    new_host.register(client_name="connected")
    new_host.connect()
    new_host.register(client_name="signing in")
    new_host.approve()
    new_host.register(client_name="just revoked")
    Application.objects.update(updated=long_ago)
    new_host.connect()
    revoke(new_host)
    new_host.register(client_name="new")

    run()
    kept = set(Application.objects.values_list("name", flat=True))
    assert kept == {"token", "by staff", "connected", "signing in", "just revoked", "new"}
