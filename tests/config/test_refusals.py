import re

import pytest
from django.core.exceptions import PermissionDenied
from django.db import OperationalError
from django.http import HttpResponseBadRequest
from django.test import Client
from django.urls import include, path

from config.urls import handler400, handler403, handler404, handler500  # noqa: F401


def fail(request):
    raise RuntimeError("a secret detail")


def refuse(request):
    raise PermissionDenied("Only <Osaka> is yours.")


urlpatterns = [
    path("fail/", fail),
    path("api/fail/", fail),
    path("refuse/", refuse),
    path("bare/", lambda request: HttpResponseBadRequest("Bad lookup")),
    path("", include("config.urls")),
]
pytestmark = pytest.mark.urls(__name__)

REQUESTS = {
    "no permission": (403, "does not allow", lambda c: c.get("/admin/inventory/item/add/")),
    "stale form": (403, "out of date", lambda c: c.post("/admin/login/")),
    "no page": (404, "no such page", lambda c: c.get("/nowhere/")),
    "no admin page": (404, "no such page", lambda c: c.get("/admin/nowhere/")),
    "no report": (404, "no such page", lambda c: c.get("/admin/inventory/item/reports/none/")),
    "wrong method": (405, "its own button", lambda c: c.get("/admin/logout/")),
    "bare answer": (400, "could not understand", lambda c: c.get("/bare/")),
    "wrong host": (400, "PUBLIC_URL", lambda c: c.get("/admin/", headers={"Host": "other.test"})),
    "too many fields": (
        400,
        "smaller parts",
        lambda c: c.get("/admin/inventory/item/?" + "a=1&" * 20_000),
    ),
    "fault": (500, "ran into a fault", lambda c: c.get("/fail/")),
}


def browser(user=None, **headers):
    client = Client(enforce_csrf_checks=True, raise_request_exception=False, headers=headers)
    if user:
        client.force_login(user)
    return client


def text_of(response):
    return re.sub(r"<.*?>", "", response.text.split('<main id="refusal">')[1])


@pytest.mark.parametrize("name", REQUESTS)
def test_each_refusal_is_our_page_in_the_users_language(viewer, name):
    status, reason, send = REQUESTS[name]
    english, japanese = (send(browser(viewer, accept_language=each)) for each in ("en", "ja"))
    assert english.status_code == japanese.status_code == status
    assert reason in text_of(english)
    assert "For help, ask" in text_of(english)
    assert 'href="/admin/"' in english.text
    assert re.findall(r"[A-Za-z]+ [a-z]+", text_of(japanese)) == []


def test_the_page_names_the_role_whom_to_ask_and_the_page_before(viewer, admin_user):
    before = "http://localhost/admin/inventory/item/"
    response = browser(viewer, referer=before).get("/admin/inventory/item/add/")
    assert "Your role: Viewer" in text_of(response)
    assert "admin (admin@example.com)" in text_of(response)
    assert f'href="{before}"' in response.text


def test_a_stranger_learns_no_name_and_gets_no_link_to_another_site(admin_user):
    page = browser(referer="https://other.test/").get("/nowhere/").text
    assert "example.com" not in page
    assert "other.test" not in page


def test_a_views_own_reason_is_shown_as_text(viewer):
    assert "Only &lt;Osaka&gt; is yours." in browser(viewer).get("/refuse/").text


def test_a_fault_gives_its_reference_and_needs_no_database(viewer, django_assert_num_queries):
    client = browser(viewer)
    with django_assert_num_queries(0):
        response = client.get("/fail/")
    assert response["X-Request-ID"] in response.text
    assert "secret detail" not in response.text


def test_a_404_is_still_a_page_while_the_database_is_down(viewer, monkeypatch):
    def database_down(user):
        raise OperationalError

    monkeypatch.setattr("config.web.refusals.role_of", database_down)
    assert browser(viewer).get("/nowhere/").status_code == 404


def test_programs_get_json(db):
    assert "fault" in browser().get("/api/fail/").json()["detail"]
    assert "mistyped" in browser(accept="application/json").get("/nowhere/").json()["detail"]


def test_a_405_keeps_its_allow_header(viewer):
    assert "POST" in browser(viewer).get("/admin/logout/")["Allow"]


def test_the_admin_the_api_docs_and_connected_apps_link_to_each_other(viewer):
    client = browser(viewer)
    for page, others in {
        "/admin/": ["/api/v1/docs/", "/oauth/apps/"],
        "/api/v1/docs/": ["/admin/", "/oauth/apps/"],
        "/oauth/apps/": ["/admin/"],
    }.items():
        text = client.get(page).text
        assert [other for other in others if f'href="{other}"' in text] == others
