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
from tests.mcp_endpoint.oauth.host import CALLBACK, EVERY_SCOPE, Host, access_of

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


def shown_token(response):
    found = re.search(r'id="new-token">(.+?)<', response.text)
    return found and found[1]


def form_key(host):
    return re.search(r'name="key" value="(\w+)"', host.browser.get(APPS).text)[1]


def test_a_form_that_is_sent_again_makes_no_second_token(new_host):
    key = form_key(new_host)
    first, second = (shown_token(create_token(new_host, key=key)) for _ in range(2))
    assert first == second
    assert new_host.is_let_in({"access_token": second})
    AccessToken.objects.update(created=timezone.now() - timedelta(minutes=3))
    later = create_token(new_host, key=key)
    assert shown_token(later) is None
    assert "already made its token" in later.text
    assert AccessToken.objects.count() == 1


def test_sending_the_form_again_does_not_revive_a_revoked_token(new_host):
    key = form_key(new_host)
    revoked = {"access_token": shown_token(create_token(new_host, key=key))}
    AccessToken.objects.all().delete()
    assert shown_token(create_token(new_host, key=key)) is None
    tasks.clean_up()
    create_token(new_host, key=key)
    assert not new_host.is_let_in(revoked)


def test_tokens_of_one_name_can_be_told_apart(new_host):
    for _ in range(2):
        create_token(new_host, key=form_key(new_host))
    assert len(set(re.findall(r"No\. \d+, created", new_host.browser.get(APPS).text))) == 2


def test_a_token_can_wait_for_approval_unless_it_is_for_rest(new_host, rest_api):
    assert "cannot wait" in create_token(new_host, access="approve", audience="api").text
    secret = shown_token(create_token(new_host, access="approve"))
    assert access_of({"access_token": secret}) == "approve"
    assert "<strong>Change, after I approve each one</strong>" in new_host.browser.get(APPS).text


def test_revoking_what_is_not_connected_says_so(host):
    assert "nothing to revoke" in revoke(host).text
    assert "nothing to revoke" in host.browser.post(f"{APPS}999/revoke/", follow=True).text


def test_only_staff_get_a_link_to_the_admin(new_host, clerk):
    assert 'href="/admin/"' not in new_host.browser.get(APPS).text
    assert 'href="/admin/"' in Host(clerk).browser.get(APPS).text
