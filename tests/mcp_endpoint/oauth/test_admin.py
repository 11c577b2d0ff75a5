import re

import pytest
from oauth2_provider.models import AccessToken, Application

from mcp_endpoint.oauth.tokens import issue_token
from tests.mcp_endpoint.oauth.host import CALLBACK

CLIENTS = "/admin/oauth2_provider/application/"
TOKENS = "/admin/oauth2_provider/accesstoken/"


def add_client(admin_client, **fields):
    form = {"name": "Ours", "redirect_uris": CALLBACK, "client_type": "confidential"} | fields
    return admin_client.post(f"{CLIENTS}add/", form, follow=True)


def test_staff_register_a_client_and_see_its_secret_once(admin_client, new_host):
    shown = re.findall(r"<code.*?>(.+?)</code>", add_client(admin_client).text)
    new_host.client_id, new_host.client_secret = shown
    assert "Your administrator registered this app" in new_host.ask().text
    assert new_host.is_let_in(new_host.connect())

    stored = Application.objects.get()
    change = f"{CLIENTS}{stored.pk}/change/"
    page = admin_client.get(change).text
    assert new_host.client_secret not in page
    assert stored.client_secret not in page
    assert admin_client.post(change, {"name": "New", "redirect_uris": CALLBACK}).status_code == 302
    assert new_host.is_let_in(new_host.connect())


def test_staff_cannot_register_an_unsafe_redirect(admin_client):
    assert "must use https" in add_client(admin_client, redirect_uris="http://host.example/").text
    assert not Application.objects.exists()


def test_the_admin_shows_no_part_of_a_token_and_cannot_edit_one(admin_client, host):
    tokens = host.connect()
    stored = AccessToken.objects.get()
    for path in TOKENS, f"{TOKENS}{stored.pk}/change/", f"{TOKENS}{stored.pk}/delete/":
        page = admin_client.get(path).text
        for secret in tokens["access_token"], tokens["refresh_token"], stored.token_checksum:
            assert secret[-8:] not in page
    assert admin_client.post(f"{TOKENS}{stored.pk}/change/", {"scope": "x"}).status_code == 403


@pytest.mark.parametrize(("path", "model"), [(TOKENS, AccessToken), (CLIENTS, Application)])
def test_deleting_a_token_or_its_client_ends_refreshing_too(admin_client, host, path, model):
    old = host.connect()
    new = host.refresh(old).json()
    admin_client.post(f"{path}{model.objects.latest('pk').pk}/delete/", {"post": "yes"})
    assert not host.is_let_in(new)
    assert 200 not in {host.refresh(new).status_code, host.refresh(old).status_code}


def test_personal_tokens_are_listed_as_tokens_and_not_as_clients(admin_client, user):
    issue_token(user, name="Laptop")
    assert "Laptop" in admin_client.get(TOKENS).text
    assert "Laptop" not in admin_client.get(CLIENTS).text


@pytest.mark.parametrize("in_bulk", [False, True])
def test_deleting_a_token_just_after_its_refresh_ends_the_connection(admin_client, host, in_bulk):
    old = host.connect()
    pk = AccessToken.objects.get().pk
    new = host.refresh(old).json()
    assert admin_client.get(TOKENS).context["cl"].result_count == 1
    form = {"post": "yes", "action": "delete_selected", "_selected_action": pk}
    response = admin_client.post(TOKENS if in_bulk else f"{TOKENS}{pk}/delete/", form, follow=True)
    assert "successfully" in response.text.lower()
    assert not host.is_let_in(old)
    assert not host.is_let_in(new)
    assert host.refresh(new).status_code == 400


@pytest.mark.parametrize("step", [{"index": 0}, {"post": "yes"}])
def test_deleting_a_row_that_is_gone_says_that_nothing_was_revoked(admin_client, host, step):
    host.connect()
    form = {"action": "delete_selected", "_selected_action": 999} | step
    assert "nothing was revoked" in admin_client.post(TOKENS, form, follow=True).text
