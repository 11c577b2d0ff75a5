"""What `endpoint.api` finds, names, lists and leaves out."""

import io
import json
import re
from types import ModuleType

import pytest
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.http import HttpResponse
from django.urls import include, path, re_path
from django.utils import translation

from mcp_endpoint.registry.catalog import catalog
from tests.mcp_endpoint.conftest import READ, WRITE
from tests.mcp_endpoint.notes import NoteViewSet
from tests.mcp_endpoint.registry.large_api import large_urlconf

API_TOOLS = ["search_api", "read_api", "write_api"]


def routes():
    return {name: found.rest_call for name, found in catalog().discovered.items()}


def mcp_tools(*arguments):
    out = io.StringIO()
    call_command("mcp_tools", *arguments, stdout=out)
    return out.getvalue()


def check_ids():
    return sorted(message.id for message in checks.run_checks(tags=["mcp_endpoint"]))


def test_every_kind_of_route_is_found_and_named(api):
    api()

    with translation.override("ja"):
        assert routes() == {
            "list_notes": "GET /api/v1/notes/",
            "create_note": "POST /api/v1/notes/",
            "get_note": "GET /api/v1/notes/{id}/",
            "update_note": "PATCH /api/v1/notes/{id}/",
            "delete_note": "DELETE /api/v1/notes/{id}/",
            "star_note": "POST /api/v1/notes/{id}/star/",
            "list_teams": "GET /api/v1/teams/",
            "create_team": "POST /api/v1/teams/",
            "get_team": "GET /api/v1/teams/{id}/",
            "update_team": "PATCH /api/v1/teams/{id}/",
            "delete_team": "DELETE /api/v1/teams/{id}/",
            "get_teams_archived": "GET /api/v1/teams/archived/",
            "get_team_seat": "GET /api/v1/teams/{id}/seats/{seat}/",
            "post_team_seat": "POST /api/v1/teams/{id}/seats/{seat}/",
            "list_team_permissions": "GET /api/v1/teams/{team_id}/permissions/",
            "list_log_entries": "GET /api/v1/logentry/",
            "get_log_entry": "GET /api/v1/logentry/{id}/",
            "list_children": "GET /api/v1/child/",
            "get_child": "GET /api/v1/child/{id}/",
            "get_version": "GET /api/v1/version/",
            "get_version_v2": "GET /api/v2/version/",
            "post_check_spelling": "POST /api/v1/check-spelling",
            "get_weather": "GET /api/v1/weather/{city}/",
            "get_tokenizer": "GET /api/v1/tokenizer/",
            "create_parcel": "POST /api/v1/parcels/",
            "update_parcels": "PATCH /api/v1/parcels/",
            "put_parcels": "PUT /api/v1/parcels/",
            "list_pages": "GET /api/v1/pages/",
            "list_brokens": "GET /api/v1/broken/",
        }


def test_found_views_answer_at_their_own_routes(api, host):
    api(listed="all")

    assert host.call("get_version").data == {"version": "2.1"}
    assert host.call("get_weather", city="kobe").data == {"city": "kobe"}
    assert host.apply("post_check_spelling").data["result"] == {"mistakes": 0}
    assert host.tools()["get_version"]["description"] == (
        "Get version. Which release is running. (GET /api/v1/version/)"
    )


def test_a_body_that_no_serializer_class_describes_can_be_sent(api, host):
    api(listed="all")

    assert host.tools()["create_parcel"]["inputSchema"]["properties"]["kilos"]["default"] == 0.5
    assert host.apply("create_parcel", town="Kobe").data["result"]["town"] == "Kobe"
    assert host.apply("update_parcels", body={"a": 1}).data["result"] == {"got": {"a": 1}}


def test_views_that_read_the_accept_header_are_described_and_checked(api, host):
    api(listed="all")

    assert "limit" in host.tools()["list_pages"]["inputSchema"]["properties"]
    assert "put_parcels" not in host.tools()


def test_mcp_tools_says_what_was_left_out_and_why(api):
    api(exclude=["/api/v1/notes/{id}/*", "*_child"])

    rows = re.findall(r"^  (.+?)  +(.+)", mcp_tools().partition("Left out")[2], re.MULTILINE)
    reasons = dict(rows)

    for call, reason in {
        "GET /api/v1/": "index",
        "GET /api/v1/schema/": "schema",
        "POST /api/v1/get-key/": "signing in",
        "GET /api/v1/accesstokens/": "tokens",
        "POST /api/v1/teams/{id}/set_password/": "passwords",
        "PUT /api/v1/teams/{id}/": "PATCH does the same",
        "GET /api/v1/notes/{id}/": "exclude has '/api/v1/notes/{id}/*'",
        "POST /api/v1/notes/{id}/star/": "exclude",
        "GET /api/v1/child/{id}/": "exclude has '*_child'",
        "GET /api/v1/broken/": "no_such_field",
        "GET /api/v1/unnamed/{var}/": "without a name",
        "* /api/v1/misdeclared/": "cannot be inspected",
        "/api/v1/ping/": "not a DRF view",
    }.items():
        assert reason in reasons[call]
    assert "GET /api/v1/notes/" not in reasons


@pytest.mark.parametrize("listed", ["all", "auto", "search"])
def test_a_view_that_cannot_be_exposed_fails_nothing(api, host, listed):
    api(listed=listed)

    assert check_ids() == []
    assert "list_brokens" not in host.tools()
    assert "broken" not in host.call("search_api", query="list brokens").text
    assert "no operation" in host.call("read_api", operation="list_brokens").text


def test_an_excluded_operation_cannot_be_reached(api, host):
    api(exclude=["/api/v1/notes/*"], listed="search")

    assert "no operation" in host.call("read_api", operation="list_notes").text


def test_a_declared_tool_has_no_twin_with_weaker_rules(api, endpoint):
    api()
    endpoint.tool("remove_note", NoteViewSet, action="destroy", scope="esa:read")
    endpoint.tool("get_note", lambda: 1, description="One.", scope=READ)

    assert catalog().left_out["DELETE /api/v1/notes/{id}/"] == "it is declared as remove_note"
    assert routes()["get_note_v1"] == "GET /api/v1/notes/{id}/"


def test_a_small_api_is_listed_whole_to_those_who_may_use_it(api, host):
    api()

    names = set(host.tools())

    assert {"list_notes", "create_note", "get_weather"} <= names
    assert names.isdisjoint(["list_teams", *API_TOOLS])


def test_300_operations_take_under_4_kb(endpoint, settings, host):
    settings.ROOT_URLCONF = large_urlconf(300)
    endpoint.api("/api/", read_scope=READ, write_scope=WRITE)

    tools = host.tools()

    assert (len(routes()), list(tools)) == (300, API_TOOLS)
    assert len(json.dumps(list(tools.values()))) < 4000
    assert [tool["name"] for tool in json.loads(mcp_tools("--json"))] == API_TOOLS


def test_pinned_operations_are_listed_beside_the_three(api, host):
    api(listed="search", pin=["list_notes", "list_teams"])

    assert list(host.tools()) == ["list_notes", *API_TOOLS]
    assert host.call("list_notes").data["count"] == 0


def test_checks_catch_a_mistake_in_the_line_itself(api, endpoint):
    api(pin=["list_nots"], exclude=["/api/v1/note/*"])
    endpoint.api("/rest/", read_scope=READ)

    assert check_ids() == [f"mcp_endpoint.{each}" for each in ("E004", "E005", "W008", "W009")]


@pytest.mark.parametrize("keywords", [{"listed": "some"}, {"exclude": "/api/a/"}, {"preview": "x"}])
def test_a_bad_keyword_fails_at_import(api, keywords):
    with pytest.raises(ImproperlyConfigured, match=next(iter(keywords))):
        api(**keywords)


@pytest.mark.parametrize(
    ("earlier", "expected"), [("^.*$", {"E009"}), ("^oauth/", {"W007"}), ("^app/", set())]
)
def test_a_route_that_hides_the_endpoint_is_reported(endpoint, settings, earlier, expected):
    urls = ModuleType("urls")
    page = re_path(earlier, lambda request: HttpResponse())
    urls.urlpatterns = [page, path("", include("mcp_endpoint.urls"))]
    settings.ROOT_URLCONF = urls

    assert {each.removeprefix("mcp_endpoint.") for each in check_ids()} == expected
