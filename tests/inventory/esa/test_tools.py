import json

import pytest
from rest_framework.test import APIClient

from mcp_endpoint.testing import MCPClient, MCPRefusal
from tests.esa_stand_in import Reply
from tests.inventory.api.conftest import rest_client

LINK = "https://acme.esa.io/posts/1"
BUDGET = 24_000
LABELS = {"category", "draft", "archived"}


@pytest.fixture
def host(viewer, esa):
    return MCPClient(viewer)


def size(data):
    return len(json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode())


def test_the_text_is_heading_body_and_link_marked_as_outside_data(host, esa):
    esa.write(1, name="Packing\nguide", body_md="| a | b |\n\nFold the box.")

    result = host.call("get_esa_post", url=LINK)

    assert f"# Packing guide\n\n| a | b |\n\nFold the box.\n\n{LINK}" in result.text
    assert result.text.startswith(result.data["notice"])
    assert host.read("esa://acme/posts/1") == result.text


@pytest.mark.parametrize(
    "line", ["倉庫の棚卸し手順。", "倉庫の手順。\n", '"\\\t\n', "📦", "a"], ids=ascii
)
def test_a_long_post_is_read_in_full_pages_that_fit_and_lose_nothing(host, esa, line):
    body = "".join(f"{line * 20}{n}" for n in range(80_000 // (20 * len(line.encode()))))
    esa.write(1, name="題" * 500, body_md=body)

    pages = [host.call("get_esa_post", url=LINK)]
    while offset := pages[-1].data.get("next_offset"):
        assert f"next_offset: {offset}" in pages[-1].text
        pages.append(host.call("get_esa_post", url=LINK, offset=offset))

    assert "".join(page.data["body_md"] for page in pages) == body
    assert all(page.data["body_md"] in page.text for page in pages)
    assert all(max(size(page.data), len(page.text.encode())) <= BUDGET for page in pages)
    assert all(size(page.data) > BUDGET * 0.7 for page in pages[:-1])
    assert len(esa.requests) == 1


def test_a_search_is_marked_as_outside_data_too(host):
    result = host.call("search_esa_posts", team_name="acme", query="box")

    assert result.text.startswith(result.data["notice"]) and "Fold the box." in result.text


def test_a_stale_copy_says_so_in_both_forms(host, esa, let_pass):
    host.call("get_esa_post", url=LINK)
    let_pass(hours=1)
    esa.always = Reply(500)

    result = host.call("get_esa_post", url=LINK)

    assert result.data["stale"] is True
    assert f"stale: a copy {result.data['age_seconds']} s old" in result.text


def test_a_deleted_post_is_an_error_and_not_its_stale_copy(host, esa, let_pass):
    host.call("get_esa_post", url=LINK)
    let_pass(hours=1)
    esa.posts.clear()

    result = host.call("get_esa_post", url=LINK)

    assert result.is_error and "(404)" in result.text
    with pytest.raises(MCPRefusal) as refusal:
        host.read("esa://acme/posts/1")
    assert refusal.value.code == -32002


@pytest.mark.parametrize("stale", [False, True])
def test_a_search_too_large_for_the_budget_comes_in_smaller_pages(host, esa, let_pass, stale):
    for number in range(1, 41):
        esa.write(number, name="軍手" * 50, body_md="軍手の手順。" * 100)
    arguments = {"team_name": "acme", "query": "軍手", "limit": 50}
    host.call("search_esa_posts", **arguments)
    if stale:
        let_pass(hours=1)
        esa.always = Reply(400)

    first = host.call("search_esa_posts", **arguments).data
    second = host.call("search_esa_posts", **arguments, cursor=first["next_cursor"]).data

    assert [row["post_number"] for row in first["results"] + second["results"]] == [*range(1, 41)]
    assert first["stale"] is stale and size(first) <= BUDGET


def test_without_a_token_the_tools_are_listed_and_say_what_to_set(host, settings):
    settings.ESA_API_TOKEN = ""

    assert {"get_esa_post", "search_esa_posts"} <= host.tools().keys()
    assert "set ESA_API_TOKEN" in host.call("get_esa_post", url=LINK).text


def test_the_tools_are_hidden_without_the_permission_or_the_scope(viewer, outsider):
    for host in (MCPClient(outsider), MCPClient(viewer, scopes=["inventory:write"])):
        assert not [name for name in host.tools() if "esa" in name]


@pytest.mark.parametrize("path", [f"post/?url={LINK}", "search/?team_name=acme&query=box"])
def test_rest_needs_the_permission_and_the_scope_too(viewer, outsider, esa, path):
    refused = [APIClient(), rest_client(outsider), rest_client(viewer, ["inventory:write"])]

    assert [api.get(f"/api/v1/esa/{path}").status_code for api in refused] == [401, 403, 403]
    assert esa.requests == []
    assert rest_client(viewer, ["esa:read"]).get(f"/api/v1/esa/{path}").status_code == 202


def test_the_two_tools_cost_little_in_the_list(host):
    tools = [tool for name, tool in host.tools().items() if "esa" in name]

    assert len(tools) == 2
    assert sum(size([t["name"], t["description"], t["inputSchema"]]) for t in tools) <= 1500


@pytest.mark.parametrize(
    ("fields", "labels"),
    [
        ({}, {"category": "Warehouse"}),
        ({"wip": True}, {"category": "Warehouse", "draft": True}),
        ({"category": "Archived/Old"}, {"category": "Archived/Old", "archived": True}),
        ({"category": "Archived goods"}, {"category": "Archived goods"}),
        ({"category": None, "full_name": "Guide #a/b"}, {}),
        (
            {"category": None, "full_name": "Archived/Guide #tag"},
            {"category": "Archived", "archived": True},
        ),
    ],
)
def test_a_draft_or_archived_post_is_marked_so_with_its_category(host, esa, fields, labels):
    esa.write(1, **fields)

    post = host.call("get_esa_post", url=LINK)
    [row] = host.call("search_esa_posts", team_name="acme", query="box").data["results"]

    for found in (post.data, row):
        assert {name: found[name] for name in found.keys() & LABELS} == labels
    assert {name for name in LABELS if f"\n{name}: " in post.text} == set(labels)


@pytest.mark.parametrize("nothing", ["", "null", []])
def test_placeholders_beside_a_link_are_left_out(host, esa, nothing):
    esa.write(1, name="Packing")
    unused = dict.fromkeys(["team_name", "post_number", "offset"], nothing)
    assert host.call("get_esa_post", url=LINK, **unused).data["title"] == "Packing"
