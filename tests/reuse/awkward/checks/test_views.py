import json

from clubs.models import Note


def add_notes(user, *titles, **fields):
    Note.objects.bulk_create([Note(club=user.note.club, title=each, **fields) for each in titles])


def test_a_parameter_that_the_view_reads_by_name_is_in_the_schema(ann, host, rest):
    add_notes(ann, "Openings", "Endings")
    assert host.tools()["list_notes"]["inputSchema"]["properties"]["q"] == {"type": "string"}
    found = host.call("list_notes", q="open").data
    assert found == rest(ann).get("/api/notes/?q=open").json()
    assert found["count"] == 1


def test_a_parameter_that_is_read_elsewhere_can_be_sent_and_stays_on_the_next_page(ann, host):
    add_notes(ann, "Older", "Newer")
    assert "sort" not in host.tools()["list_notes"]["inputSchema"]["properties"]
    first = host.call("list_notes", sort="newest", limit=1).data
    second = host.call("list_notes", **first["next_arguments"]).data
    assert [page["results"][0]["title"] for page in (first, second)] == ["Newer", "Older"]


def test_a_parameter_that_the_view_ignores_is_an_error_that_names_those_it_reads(host):
    assert host.call("list_notes", order="newest").text == (
        "'order' is not an argument. The known ones are: limit, offset, q, sort."
    )
    assert "'format' is not an argument" in host.call("list_notes", format="api").text
    assert "'sort' is not an argument" in host.call("create_note", title="a", sort="b").text


def test_an_action_that_delegates_to_list_has_its_pages_and_parameters(ann, host):
    add_notes(ann, "One", "Two", archived=True)
    arguments = host.tools()["archived_notes"]["inputSchema"]["properties"]
    assert list(arguments) == ["limit", "offset", "q"]
    assert host.call("archived_notes", limit=1).data["next_arguments"] == {"limit": 1, "offset": 1}


def test_a_redirect_is_an_error_and_its_write_is_not_kept(ann, host):
    result = host.apply("archive_note", id=ann.note.pk)
    assert result.is_error
    assert "redirected to /api/notes/ (status 302)" in result.text
    assert not Note.objects.get().archived


def test_a_permission_class_that_raises_fails_its_own_tool_only(host):
    assert "list_notes" in host.tools()
    result = host.call("minutes")
    assert result.is_error
    assert "Confidential" not in json.dumps(vars(result))
