from urllib.parse import parse_qs, urlsplit

import pytest

from inventory.esa.models import Search
from tests.esa_stand_in import Reply


def test_a_row_has_an_excerpt_around_the_match(search, esa):
    esa.write(
        2, name="軍手&#47;手袋", body_md="前置き。" * 100 + "軍手は\n棚A-3。" + "後書き。" * 100
    )

    (row,) = search("軍手").data["results"]

    assert (row["post_number"], row["title"]) == (2, "軍手/手袋")
    assert "軍手は 棚A-3。" in row["excerpt"]
    assert len(row["excerpt"]) == 162


def test_the_query_reaches_esa_as_one_parameter(search, esa):
    query = 'tag:a&page=9 #b "(c+" 軍手'

    assert search(query).data["results"] == []
    sent = parse_qs(urlsplit(esa.requests[0]).query)
    assert (sent["q"], sent["page"]) == ([query], ["1"])


@pytest.mark.parametrize("limit", [7, 50, 999])
def test_the_cursor_loses_nothing_and_costs_one_request_for_fifty_rows(search, esa, limit):
    for number in range(1, 121):
        esa.write(number)

    pages = [search("box", limit=limit).data]
    while "next_cursor" in pages[-1]:
        pages.append(search("box", limit=limit, cursor=pages[-1]["next_cursor"]).data)

    assert [row["post_number"] for page in pages for row in page["results"]] == [*range(1, 121)]
    assert (pages[0]["count"], len(pages[0]["results"])) == (120, min(limit, 50))
    assert len(esa.requests) == 3


@pytest.mark.parametrize(
    "arguments",
    [{"query": " "}, {"query": "x" * 201}, {"cursor": "-1"}, {"cursor": "9" * 30}, {"limit": "x"}],
)
def test_a_bad_argument_is_named(search, esa, arguments):
    response = search(**{"query": "box"} | arguments)

    assert (response.status_code, list(response.data)) == (400, list(arguments))
    assert esa.requests == []


def test_in_an_outage_the_stored_answer_is_served_as_stale(search, esa, let_pass):
    search("box")
    let_pass(minutes=2)
    esa.always = Reply(500)

    answer = search("box").data

    assert (answer["stale"], len(answer["results"])) == (True, 1)


def test_a_refusal_drops_the_stored_answers(search, esa, let_pass):
    search("box")
    let_pass(minutes=2)
    esa.always = Reply(401)

    assert "(401)" in search("box").data["detail"]
    assert not Search.objects.exists()


def test_a_post_that_is_gone_takes_its_excerpts_with_it(search, get_post, esa):
    esa.write(2, body_md="Count the pallets.")
    search("box")
    search("pallets")
    del esa.posts["acme", 1]

    get_post(1)

    assert Search.objects.get().query == "pallets"
