"""`search_api`, `read_api` and `write_api`."""

import json

import pytest
from django.contrib.admin.models import LogEntry as Note
from django.contrib.auth.models import User

from mcp_endpoint.models import ApprovalRule, AuditEntry
from mcp_endpoint.registry.discovery.short_schema import shorten_schema
from mcp_endpoint.testing import MCPClient, MCPRefusal
from tests.mcp_endpoint.conftest import READ
from tests.mcp_endpoint.notes import write_note

NEW_NOTE = {"operation": "create_note", "arguments": {"title": "Tea"}}


@pytest.fixture(autouse=True)
def searched(api):
    api(listed="search")


@pytest.fixture
def admin(db):
    return MCPClient(User.objects.create_superuser("admin"))


def found(client, query, **arguments):
    results = client.call("search_api", query=query, **arguments).data["results"]
    return [row["operation"] for row in results]


@pytest.mark.parametrize(
    ("query", "operation"),
    [
        ("show my notes", "list_notes"),
        ("open note 12", "get_note"),
        ("Please add a note about the meeting", "create_note"),
        ("get rid of that note", "delete_note"),
        ("how do I open a new team?", "create_team"),
        ("rename the team", "update_team"),
        ("remove teams", "delete_team"),
        ("starring a note", "star_note"),
        ("which teams are in the archive?", "get_teams_archived"),
        ("permissions of a team", "list_team_permissions"),
        ("create a group", "create_team"),
        ("write a comment", "create_note"),
        ("list children", "list_children"),
        ("list permisions", "list_team_permissions"),
        ("find mistakes in my text", "post_check_spelling"),
        ("logentries", "list_log_entries"),
        ("ＮＯＴＥＳ", "list_notes"),
        ("update_note", "update_note"),
        ("I wrote a note", "create_note"),
        ("we founded a team", "create_team"),
        ("shorten the note", "update_note"),
        ("did anyone delete notes this week?", "list_notes"),
    ],
)
def test_a_plain_request_finds_its_operation_first(admin, query, operation):
    assert found(admin, query)[0] == operation


def test_one_subject_does_not_fill_the_page(admin):
    assert "list_team_permissions" in found(admin, "teams")


def test_a_request_of_values_alone_gets_guesses_and_the_areas(host):
    result = host.call("search_api", query="I bought 3 turnips")

    assert result.data["results"][0]["operation"].startswith("create_")
    assert "notes" in result.data["areas"]
    assert "teams" not in result.data["areas"]
    assert "These are guesses. Search again" in result.text


def test_advice_comes_only_when_no_subject_is_named(host):
    nothing = host.call("search_api", query="zzzz").data

    assert (nothing["results"], "notes" in nothing["areas"]) == ([], True)
    assert {"note", "areas"}.isdisjoint(host.call("search_api", query="add a note").data)


def test_verbose_names_are_searched_in_the_projects_language(admin, settings):
    settings.LANGUAGE_CODE = "ja"

    assert found(admin, "グループを削除して")[0] == "delete_team"


def test_a_result_says_how_to_call_it(admin):
    result = admin.call("search_api", query="create team", limit=1)

    [row] = result.data["results"]
    assert (row["operation"], row["writes"]) == ("create_team", True)
    assert row["description"] == "Create team. Who works together. (POST /api/v1/teams/)"
    assert row["input_schema"]["properties"]["password"] == {"type": "string"}
    assert "create_team (write_api)" in result.text


def test_pages_follow_one_another(admin):
    names, page = [], {"next_cursor": ""}
    while "next_cursor" in page:
        page = admin.call("search_api", query="team", limit=2, cursor=page["next_cursor"]).data
        names += [row["operation"] for row in page["results"]]

    assert len(names) > 6
    assert names == found(admin, "team", limit=20)
    assert "next_cursor" in admin.call("search_api", query="team", cursor="-1").text


def test_a_user_finds_only_what_they_may_use(owner, host):
    reader = MCPClient(owner, scopes=[READ])

    assert found(host, "teams", limit=20) == ["list_team_permissions"]
    assert "teams" not in host.call("search_api").data["areas"]
    assert "notes" in host.call("search_api").data["areas"]
    assert list(reader.tools()) == ["search_api", "read_api"]
    assert {"create_note", "star_note"}.isdisjoint(found(reader, "note", limit=20))
    assert "list_teams" not in host.call("read_api", operation="list_team").text
    assert "input_schema" not in host.call("read_api", operation="get_team").text
    assert "permission" in host.call("read_api", operation="list_teams").text


@pytest.mark.parametrize("query", ["zzzz", "?!", "a" * 20_000, "note " * 4000, "%s {0} \\"])
def test_any_query_gets_an_answer(host, query):
    assert not host.call("search_api", query=query).is_error


@pytest.mark.parametrize("encode", [dict, json.dumps])
def test_a_read_answers_as_the_view_does_and_is_audited_as_itself(owner, host, encode):
    note = write_note(owner, "Tea")

    result = host.call("read_api", operation="get_note", arguments=encode({"id": note.pk}))

    assert result.data["title"] == "Tea"
    entry = AuditEntry.objects.get()
    assert (entry.name, json.loads(entry.arguments)) == ("get_note", {"id": note.pk})


def test_fields_narrow_each_row_and_keep_the_paging(owner, host):
    first, _ = write_note(owner, "Tea"), write_note(owner, "Rice")

    def read(operation, fields, **arguments):
        return host.call("read_api", operation=operation, arguments=arguments, fields=fields)

    page = read("list_notes", ["title"], limit=1).data
    assert (page["results"], page["count"]) == ([{"title": "Tea"}], 2)
    assert page["next_arguments"] == {"limit": 1, "offset": 1}
    assert read("get_note", ["stars"], id=first.pk).data == {"stars": 0}
    assert "They have: id, title" in read("list_notes", ["name"]).text


def test_an_answer_that_is_too_large_fits_with_fields(owner, host):
    given = {
        "operation": "get_note",
        "arguments": {"id": write_note(owner, "Tea", "x" * 30_000).pk},
    }

    assert "read_api's fields" in host.call("read_api", **given).text
    assert host.call("read_api", **given, fields=["title"]).data == {"title": "Tea"}


def test_a_write_is_previewed_applied_once_and_audited_as_itself(host):
    preview = host.call("write_api", **NEW_NOTE).data
    assert (preview["status"], Note.objects.count()) == ("preview", 0)
    code = preview["confirmation"]

    other = host.call("write_api", **NEW_NOTE | {"arguments": {"title": "X"}}, confirmation=code)
    applied = host.call("write_api", **NEW_NOTE, confirmation=code).data
    again = host.call("write_api", **NEW_NOTE, confirmation=code).data

    assert other.is_error
    assert (applied["status"], again["replayed"], Note.objects.count()) == ("applied", True, 1)
    assert AuditEntry.objects.get(outcome="applied").name == "create_note"


@pytest.mark.parametrize("tool", ["", "create_note", "write_api"])
def test_an_approval_rule_holds_the_write(host, tool):
    ApprovalRule.objects.create(tool=tool)

    assert host.apply("write_api", **NEW_NOTE).data["status"] == "pending_approval"
    assert "write_api" in host.call("create_note", title="Tea").text
    assert not Note.objects.exists()


def test_each_tool_refuses_the_other_kind(host):
    assert "Call write_api" in host.call("read_api", **NEW_NOTE).text
    assert "Call read_api" in host.call("write_api", operation="list_notes").text


def test_a_read_only_token_is_asked_for_the_scope(owner):
    with pytest.raises(MCPRefusal, match=r"inventory:write.*HTTP 403"):
        MCPClient(owner, scopes=[READ]).call("write_api", **NEW_NOTE)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"operation": "create_notes"}, "Near matches: create_note"),
        ({"operation": "addNote"}, "Near matches: create_note"),
        ({}, "operation: This argument is required"),
        ({"operation": ["create_note"]}, "operation: must be text"),
        ({**NEW_NOTE, "title": "Rice"}, "one value in arguments and another beside it"),
        ({**NEW_NOTE, "confirm": "ABCD"}, "'confirm' is not an argument"),
        ({"operation": "create_note", "arguments": {"name": "Tea"}}, '"required":["title"]'),
        ({"operation": "create_note", "arguments": {}}, '"required":["title"]'),
        ({"operation": "create_note", "arguments": "[1]"}, "must be an object"),
        ({"operation": "create_note", "arguments": '{"password": "hunter2'}, "not valid JSON"),
        ({"operation": "create_note", "arguments": '{"title": "\\ud800"}'}, "not valid JSON"),
        ({"operation": "create_note", "arguments": "[" * 5000}, "not valid JSON"),
        ({"operation": "create_note", "arguments": '{"stars": NaN}'}, "not a usable number"),
    ],
)
def test_a_wrong_call_is_told_how_to_mend_it(host, given, expected):
    result = host.call("write_api", **given)

    assert result.is_error
    assert expected in result.text
    assert "hunter2" not in AuditEntry.objects.get().arguments


def test_a_schema_with_hundreds_of_filters_keeps_what_matters_most():
    text = {"type": "string", "description": "Words. " * 10}
    filters = {f"field{n}{lookup}": text for n in range(100) for lookup in ("__gt", "")}
    schema = {
        "type": "object",
        "properties": filters | {"limit": text, "id": text},
        "required": ["id"],
    }

    short = shorten_schema(schema, 1000)

    assert len(json.dumps(short, separators=(",", ":"))) <= 1000
    assert list(short["properties"])[:3] == ["id", "limit", "field0"]
    assert "__gt" in short["description"]
    assert shorten_schema(schema, 100_000) == schema
