import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import Group, Permission, User
from django.db import connection
from django.test import Client
from django.utils import timezone
from oauth2_provider.models import Application

from inventory.models import Location
from mcp_endpoint.oauth.tokens import issue_token
from tests.inventory.admin.pages import messages_of, signed_in
from tests.mcp_endpoint.oauth.host import Host

USERS = "/admin/auth/user/"
PASSWORD = "a-long-new-phrase"


def page_of(user, action="change"):
    return f"{USERS}{user.pk}/{action}/"


def opened(client, user):
    """What the person's form would send if nothing were touched."""
    form = client.get(page_of(user)).context["adminform"].form
    return {field.name: field.value() for field in form if not field.field.disabled}


def save(client, user, form=None, **changes):
    values = (form or opened(client, user)) | changes
    sent = {
        name: value for name, value in values.items() if value is not None and value is not False
    }
    response = client.post(page_of(user), sent, follow=True)
    user.refresh_from_db()
    return response


def lock_out(user):
    for _ in range(5):
        can_sign_in(user, "wrong")


def can_sign_in(user, password):
    form = {"username": user.username, "password": password}
    return Client().post("/oauth/sign-in/", form).status_code == 302


class Credentials:
    """A user's session, OAuth connection and two personal tokens."""

    def __init__(self, user):
        self.host = Host(user)
        self.host.register()
        self.oauth = self.host.connect()
        self.personal = {"access_token": issue_token(user, name="Laptop")}
        self.rest = {"Authorization": f"Bearer {issue_token(user, audience='api', name='Till')}"}

    def working(self):
        works = {
            "session": self.host.browser.get("/oauth/apps/").status_code == 200,
            "oauth": self.host.is_let_in(self.oauth),
            "refresh": self.host.refresh(self.oauth).status_code == 200,
            "personal": self.host.is_let_in(self.personal),
            "rest": Client().get("/api/v1/items/", headers=self.rest).status_code == 200,
        }
        return {name for name, does in works.items() if does}


TOKENS = {"oauth", "refresh", "personal", "rest"}


@pytest.fixture
def credentials(clerk):
    return Credentials(clerk)


def test_one_page_has_role_status_sites_and_connections(admin_client, clerk, credentials):
    clerk.inventory_sites.create(location=Location.objects.create(code="OSAKA"))
    lock_out(clerk)
    summary = admin_client.get(page_of(clerk)).text.split('id="person"')[1].split("</section>")[0]
    expected = [
        "Clerk",
        "Locked",
        "OSAKA",
        "Assistant",
        "Laptop",
        "Till",
        "Unlock",
        "Remove access",
    ]
    assert [words for words in expected if words not in summary] == []


def test_adding_a_user_asks_for_the_role_and_they_can_work_at_once(admin_client):
    site = Location.objects.create(code="OSAKA")
    assert admin_client.get(f"{USERS}add/").context["adminform"].form["is_staff"].value()
    form = {"username": "new", "password1": PASSWORD, "password2": PASSWORD, "is_staff": "on"}
    assert "role" in admin_client.post(f"{USERS}add/", form).context["adminform"].form.errors
    form |= {"role": Group.objects.get(name="Clerk").pk, "sites": [site.pk]}
    admin_client.post(f"{USERS}add/", form)
    user = User.objects.get(username="new")
    assert [each.location for each in user.inventory_sites.all()] == [site]
    assert "Your role: Clerk" in signed_in(user).get("/admin/").text


def test_role_and_sites_are_changed_on_the_page(admin_client, clerk):
    osaka, kobe = (Location.objects.create(code=code) for code in ("OSAKA", "KOBE"))
    save(admin_client, clerk, sites=[osaka.pk])
    save(admin_client, clerk, sites=[kobe.pk], groups=[Group.objects.get(name="Viewer").pk])
    assert [each.location for each in clerk.inventory_sites.all()] == [kobe]
    assert [group.name for group in clerk.groups.all()] == ["Viewer"]


def test_remove_access_ends_sessions_and_tokens_for_good(admin_client, clerk, manager, credentials):
    colleague, code = Credentials(manager), credentials.host.approve()["code"]
    assert "Laptop" in admin_client.get(page_of(clerk, "remove-access")).text
    assert credentials.working() == {"session", *TOKENS}
    admin_client.post(page_of(clerk, "remove-access"))
    assert not can_sign_in(clerk, "clerk-password")
    save(admin_client, clerk, is_active=True)
    assert clerk.is_active
    assert credentials.working() == set()
    assert credentials.host.exchange(code).status_code == 400
    assert colleague.working() == {"session", *TOKENS}
    assert "Access was removed" in admin_client.get(page_of(clerk, "history")).text


def test_unticking_staff_says_that_connections_live_on_and_offers_to_end_them(
    admin_client, clerk, credentials
):
    page = save(admin_client, clerk, is_staff=False).text
    assert "connections and tokens still work" in page
    assert page_of(clerk, "disconnect") in page
    assert credentials.working() == {"session", *TOKENS}
    admin_client.post(page_of(clerk, "disconnect"))
    assert credentials.working() == {"session"}


def test_one_token_is_revoked_alone_and_a_repeat_says_so(admin_client, clerk, credentials):
    address = page_of(clerk, f"disconnect/{Application.objects.get(name='Laptop').pk}")
    assert messages_of(admin_client.post(address, follow=True)) == ["“Laptop” was revoked."]
    assert credentials.working() == {"session", *TOKENS} - {"personal"}
    assert "already ended" in messages_of(admin_client.post(address, follow=True))[0]


@pytest.mark.parametrize(("choice", "working"), [("end", set()), ("keep", TOKENS)])
def test_deactivating_resetting_and_reactivating(admin_client, clerk, credentials, choice, working):
    lock_out(clerk)
    assert opened(admin_client, clerk)["connections"] == "end"
    save(admin_client, clerk, is_active=False, connections=choice)
    admin_client.post(page_of(clerk, "password"), {"password1": PASSWORD, "password2": PASSWORD})
    save(admin_client, clerk, is_active=True, connections="keep")
    assert credentials.working() == working
    assert can_sign_in(clerk, PASSWORD)


def test_tokens_of_someone_deactivated_elsewhere_do_not_come_back_unasked(
    admin_client, clerk, credentials
):
    User.objects.filter(pk=clerk.pk).update(is_active=False)
    assert "from before" in save(admin_client, clerk, is_active=True).text
    assert not clerk.is_active
    save(admin_client, clerk, is_active=True, connections="end")
    assert clerk.is_active
    assert credentials.working() == set()


def test_saving_another_field_ends_nothing(admin_client, clerk, credentials):
    save(admin_client, clerk, first_name="Aoi")
    assert credentials.working() == {"session", *TOKENS}
    assert "Changed First name." in admin_client.get(page_of(clerk, "history")).text


@pytest.mark.parametrize("action", ["unlock", "password"])
def test_unlock_or_a_new_password_lifts_the_lock_of_that_person_alone(admin_client, clerk, action):
    person = User.objects.create_user("Aoi.Sato", password=PASSWORD)
    lock_out(person)
    lock_out(clerk)
    assert not can_sign_in(person, PASSWORD)
    admin_client.post(page_of(person, action), {"password1": PASSWORD, "password2": PASSWORD})
    assert can_sign_in(person, PASSWORD)
    assert not can_sign_in(clerk, "clerk-password")


def test_a_slip_or_a_lock_that_has_run_out_is_not_shown_as_locked(admin_client, clerk, viewer):
    lock_out(clerk)
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=16))
    assert "Locked" not in admin_client.get(USERS).text
    can_sign_in(viewer, "wrong")
    assert "Locked" not in admin_client.get(USERS).text


def test_the_list_says_who_has_access_and_shows_no_tick(
    admin_client, clerk, viewer, manager, outsider, credentials
):
    User.objects.filter(pk=viewer.pk).update(is_active=False)
    lock_out(manager)
    page = admin_client.get(USERS).text
    rows = [re.sub(r"<.*?>", " ", row).split() for row in re.findall(r"<tr><td.*?</tr>", page)]
    assert [" ".join(row) for row in rows] == [
        "admin - Administrator Active All 0",
        "clerk - Clerk Active All 3",
        "manager - Manager Locked All 0",
        "outsider - No role Apps and tokens only All 0",
        "viewer - Viewer No access All 0",
    ]
    assert "icon-yes" not in page


def test_a_stale_form_leaves_active_off_and_keeps_a_colleagues_role_and_sites(
    admin_client, clerk, credentials
):
    stale = opened(admin_client, clerk)
    site, viewers = Location.objects.create(code="OSAKA"), Group.objects.get(name="Viewer")
    changes = {
        "is_active": False,
        "connections": "keep",
        "groups": [viewers.pk],
        "sites": [site.pk],
    }
    save(admin_client, clerk, **changes)
    save(admin_client, clerk, stale, first_name="Aoi")
    assert (clerk.first_name, clerk.is_active) == ("Aoi", False)
    assert list(clerk.groups.all()) == [viewers]
    assert clerk.inventory_sites.get().location == site
    assert credentials.working() == set()


def test_a_stale_form_does_not_undo_remove_access(admin_client, clerk, credentials):
    stale = opened(admin_client, clerk)
    admin_client.post(page_of(clerk, "remove-access"))
    save(admin_client, clerk, stale, first_name="Aoi")
    assert (clerk.first_name, clerk.is_active) == ("Aoi", False)


@pytest.mark.parametrize("flag", ["is_superuser", "is_staff", "is_active"])
def test_the_last_superuser_cannot_untick_their_own_status(admin_client, admin_user, flag):
    User.objects.create_superuser("gone", is_active=False)
    assert "Nobody else could" in save(admin_client, admin_user, **{flag: False}).text
    assert getattr(admin_user, flag)
    User.objects.create_superuser("second")
    save(admin_client, admin_user, **{flag: False})
    assert not getattr(admin_user, flag)


@pytest.mark.parametrize(
    ("action", "form"),
    [
        ("remove-access", {}),
        ("delete", {"post": "yes"}),
        ("password", {"usable_password": "false", "unset-password": "1"}),
    ],
)
def test_nor_can_they_leave_in_another_way(admin_client, admin_user, action, form):
    response = admin_client.post(page_of(admin_user, action), form, follow=True)
    assert "Nobody else could" in response.text
    assert can_sign_in(admin_user, "password")


@pytest.mark.django_db(transaction=True)
def test_two_superusers_cannot_remove_each_other_at_once():
    first, second = (User.objects.create_superuser(name) for name in ("first", "second"))
    start = Barrier(2)

    def remove(client, other):
        start.wait()
        try:
            client.post(page_of(other, "remove-access"))
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(remove, [signed_in(first), signed_in(second)], [second, first]))
    assert User.objects.filter(is_active=True).count() == 1


@pytest.mark.parametrize("action", ["remove-access", "unlock", "disconnect", "disconnect/1"])
def test_someone_who_may_only_view_users_gets_no_button(manager, clerk, credentials, action):
    manager.user_permissions.add(Permission.objects.get(codename="view_user"))
    client = signed_in(manager)
    page = client.get(page_of(clerk)).text
    assert "Laptop" in page
    assert "Remove access" not in page
    assert client.post(page_of(clerk, action)).status_code == 403


def test_a_click_after_the_session_ended_says_that_nothing_changed(admin_user, clerk, credentials):
    client = Client()
    sign_in = client.post(page_of(clerk, "disconnect"))["Location"]
    response = client.post(sign_in, {"username": "admin", "password": "password"}, follow=True)
    assert "Nothing was changed" in messages_of(response)[0]


def test_no_section_of_the_japanese_home_page_is_in_english(admin_user):
    client = signed_in(admin_user, accept_language="ja")
    sections = client.get("/admin/").text.split("<aside>")[1].split("</aside>")[0]
    names = re.findall(r"<a [^>]*>([^<]+)</a>", sections)
    assert len(names) > 10
    assert [name for name in names if name.isascii()] == []
