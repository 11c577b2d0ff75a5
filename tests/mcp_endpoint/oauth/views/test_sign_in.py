from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth import authenticate
from django.core.management import call_command
from django.test import Client, RequestFactory
from django.utils import timezone

from mcp_endpoint.oauth.provider.addresses import client_address

SIGN_IN = "/oauth/sign-in/"


def sign_in(password, name="user", path=SIGN_IN, **client):
    return Client(**client).post(path, {"username": name, "password": password}).status_code


def lock_out(**options):
    assert [sign_in("wrong", **options) for _ in range(5)] == [200] * 5


def test_someone_who_is_not_staff_signs_in_and_comes_to_the_consent_page(host, client):
    to_sign_in = client.get(host.authorize_url())["Location"]
    assert to_sign_in.startswith(SIGN_IN)
    page = client.post(to_sign_in, {"username": "user", "password": "user-password"}, follow=True)
    assert "Connect <bdi>Assistant</bdi>?" in page.text


def test_sign_in_leads_to_no_other_site(user, client):
    form = {"username": "user", "password": "user-password", "next": "https://other.example/"}
    assert client.post(SIGN_IN, form)["Location"] == "/oauth/apps/"


@pytest.mark.parametrize("path", [SIGN_IN, "/admin/login/"])
def test_five_wrong_passwords_lock_out_the_right_one_for_fifteen_minutes(user, path):
    user.is_staff = True
    user.save()
    lock_out(path=path)
    assert sign_in("user-password") == sign_in("user-password", path="/admin/login/") == 429
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=16))
    assert sign_in("user-password", path=path) == 302


@pytest.mark.parametrize("name", [" user ", "ｕｓｅｒ"])
def test_another_spelling_of_the_name_earns_no_more_tries(user, name):
    lock_out()
    assert sign_in("user-password", name) == 429


def test_a_lock_out_spares_other_people_and_other_addresses(user, django_user_model):
    django_user_model.objects.create_user("colleague", password="right")
    lock_out()
    assert sign_in("right", "colleague") == 302
    assert sign_in("user-password", REMOTE_ADDR="192.0.2.1") == 302
    assert sign_in("user-password", headers={"X-Forwarded-For": "192.0.2.1"}) == 429


def test_an_operator_unlocks_a_user(user):
    lock_out()
    call_command("axes_reset_username", "user")
    assert sign_in("user-password") == 302


def test_a_right_password_clears_earlier_slips(user):
    for _ in range(2):
        assert [sign_in("wrong") for _ in range(4)] == [200] * 4
        assert sign_in("user-password") == 302


def test_a_malformed_name_is_no_server_error(db):
    assert sign_in("wrong", "nul\0") == sign_in("wrong", "x" * 1000) == 200


def test_passwords_checked_outside_a_sign_in_page_are_left_alone(
    user, client, django_assert_num_queries
):
    for request in RequestFactory().get("/api/"), None:
        with django_assert_num_queries(1):
            assert authenticate(request, username="user", password="wrong") is None
    assert client.login(username="user", password="user-password")


@pytest.mark.parametrize(
    ("proxies", "peer", "forwarded", "expected"),
    [
        (None, "192.0.2.1", "198.51.100.1", "192.0.2.1"),
        (1, "192.0.2.1", "203.0.113.1, 198.51.100.1", "198.51.100.1"),
        (2, "192.0.2.1", "203.0.113.1, 198.51.100.1", "203.0.113.1"),
        (1, "192.0.2.1", "nonsense", None),
        (None, "2001:db8::1234", "", "2001:db8::"),
        (None, "::ffff:192.0.2.1", "", "192.0.2.1"),
    ],
)
def test_a_forwarded_address_counts_only_behind_declared_proxies(
    settings, proxies, peer, forwarded, expected
):
    settings.REST_FRAMEWORK = settings.REST_FRAMEWORK | {"NUM_PROXIES": proxies}
    request = RequestFactory().get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)
    assert client_address(request) == expected


def test_a_projects_own_sign_in_page_is_used_and_ours_is_no_way_around_it(host, client, settings):
    settings.LOGIN_URL = "/single-sign-on/"
    assert client.get(host.authorize_url())["Location"].startswith("/single-sign-on/?next=")
    response = client.post(SIGN_IN, {"username": "user", "password": "user-password"})
    assert response["Location"].startswith("/single-sign-on/")
    assert "_auth_user_id" not in client.session


def test_a_project_with_login_required_everywhere_and_no_sign_in_page_gets_ours(new_host, settings):
    settings.LOGIN_URL = "/accounts/login/"
    settings.MIDDLEWARE = [
        *settings.MIDDLEWARE,
        "django.contrib.auth.middleware.LoginRequiredMiddleware",
    ]
    assert new_host.register().status_code == 201
    assert Client().get("/.well-known/oauth-protected-resource").status_code == 200
    for path in new_host.authorize_url(), "/oauth/apps/":
        assert "Use your usual account" in Client().get(path, follow=True).text
    assert new_host.is_let_in(new_host.connect())
