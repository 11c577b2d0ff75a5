"""A value with one sensible reading is accepted. One that could destroy data is not guessed."""

import pytest


def create(host, **arguments):
    return host.apply("write_api", operation="create_meeting", arguments=arguments)


NULLABLE = ["room", "day", "fee", "kind", "public", "agenda", "minutes", "length", "extra"]


@pytest.mark.parametrize("nothing", ["", " ", "null", "NULL", "undefined"])
def test_a_placeholder_is_a_value_only_for_text(host, nothing):
    unused = dict.fromkeys(["link", "topics", *NULLABLE], nothing)
    assert create(host, **unused).data["result"]["given"] == {"link": nothing}


@pytest.mark.parametrize(
    "given",
    [
        dict.fromkeys(NULLABLE),
        {"food": ""},
        {"food": "None", "topics": [], "extra": {"a": "", "b": [""], "c": []}},
    ],
)
def test_null_and_values_that_only_look_like_placeholders_are_passed_on(host, given):
    assert create(host, **given).data["result"]["given"] == given


def test_a_placeholder_in_a_list_that_is_saved_is_refused(host):
    assert "breaks[0]: is empty" in create(host, breaks=[""]).text


def test_the_schema_shows_no_hints_and_a_blank_choice_only_where_null_is_not_allowed(host):
    found = host.call("search_api", query="create_meeting").data["results"][0]["input_schema"]
    assert found["properties"]["food"]["enum"] == ["tea", "None", ""]
    assert found["properties"]["kind"]["enum"] == ["annual", None]
    assert "x-" not in str(found)


def test_a_nested_row_keeps_the_id_that_finds_it(host):
    topics = [{"id": 7, "title": "Dues"}, {"title": "Other business"}]
    assert create(host, topics=topics).data["result"]["given"] == {"topics": topics}
    assert "'id' is not an argument" in create(host, id=7).text


def test_a_bulk_change_can_name_its_rows(host):
    rows = [{"id": 7, "name": "Hall"}]
    result = host.apply("write_api", operation="put_rooms", arguments={"body": rows})
    assert result.data["result"] == {"results": rows}


def test_text_that_was_read_without_its_secret_is_not_saved(host):
    link = create(host, link="https://meet.test/?password=abc").data["result"]["given"]["link"]
    assert "link: [redacted] would overwrite a credential" in create(host, link=link).text


def test_a_write_takes_a_query_parameter_that_its_view_looks_for(host):
    assert create(host).data["result"]["quietly"] is False
    assert create(host, quietly="1").data["result"] == {"given": {}, "quietly": True}


@pytest.mark.parametrize(
    ("given", "rooms"),
    [
        ({"arguments": {"room": 4}}, ["4"]),
        ({"arguments": {"room": "4"}}, ["4"]),
        ({"arguments": {"room": "[4, 5]"}}, ["4", "5"]),
        ({"arguments": {"room": ""}}, []),
        ({"room": [4]}, ["4"]),
        ({"room": 4, "arguments": {"room": 4}}, ["4"]),
        ({"room": "4", "arguments": {"room": 4}}, ["4"]),
        ({"room": "", "arguments": {"room": 4}}, ["4"]),
        ({"room": 4, "arguments": {"room": ""}}, ["4"]),
        ({"arguments": []}, []),
        ({"arguments": {"room": "null"}}, ["null"]),
    ],
)
@pytest.mark.parametrize("fields", ["id, rooms", '["id", "rooms"]'])
def test_a_read_is_understood(host, given, rooms, fields):
    result = host.call("read_api", operation="list_meetings", fields=fields, **given)
    assert result.data == {"results": [{"id": 1, "rooms": rooms}]}


def test_one_value_is_not_taken_for_the_whole_of_a_list_that_is_saved(host):
    assert "topics: must be a list" in create(host, topics={"id": 7}).text


def test_an_answer_that_is_too_large_points_to_fields(host, options):
    options(RESULT_BUDGET_BYTES=1000)
    assert "read_api's fields" in host.call("read_api", operation="list_meetings").text


def test_invitations_are_left_out_like_tokens(host):
    assert "no operation" in host.call("read_api", operation="list_invite_links").text


def test_a_placeholder_is_no_confirmation_and_no_field(host):
    preview = host.call("write_api", operation="create_meeting", confirmation="null")
    assert preview.data["status"] == "preview"
    rows = host.call("read_api", operation="list_meetings", fields="null").data["results"]
    assert rows[0]["id"] == 1
