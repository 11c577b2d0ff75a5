"""What a list costs must not follow the size of its table."""

import pytest
from django.db import connection

from inventory import ledger
from inventory.models import Change, Item, Location, Movement
from tests.inventory.admin.pages import listed, signed_in, url
from tests.inventory.effort import postgresql_rows, sqlite_steps
from tests.inventory.stockroom import add_sites, move

ITEMS, MOVEMENTS = url("item_changelist"), url("movement_changelist")


def add_items(numbers, **fields):
    items = (Item(sku=f"N{n:05}", name=f"Washer {n}", **fields).derive() for n in numbers)
    Item.objects.bulk_create(items)


def skus(client, **query):
    return [item.sku for item in listed(client.get(ITEMS, query))]


def pages_that_grow(client, page, queries, grow):
    """The queries for which the first page takes more work once the table is four times as long."""
    work = sqlite_steps if connection.vendor == "sqlite" else postgresql_rows

    def measure(numbers):
        grow(numbers)
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
        return [work(lambda query=query: listed(client.get(page, query))) for query in queries]

    small, large = measure(range(1_500)), measure(range(1_500, 6_000))
    return [q for q, few, many in zip(queries, small, large, strict=True) if many > 1.5 * few + 10]


def test_the_first_page_of_items_reads_no_more_of_a_larger_table(stockroom, viewer):
    ledger.save_item("MILK", {"category": "Rare", "supplier": "Rare", "active": False})
    queries = [
        *({}, {"q": "washer"}, {"q": "N00007"}, {"active__exact": 0}, {"location": "A-3"}),
        *({"category": "rare"}, {"supplier": "rare"}),
        *({"stock": level} for level in ("reorder", "reserved", "ordered", "expired", "blocked")),
    ]

    assert pages_that_grow(signed_in(viewer), ITEMS, queries, add_items) == []


@pytest.mark.parametrize(("level", "others_have"), [("in", 0), ("out", 1)])
def test_a_stock_level_that_few_items_have_is_found_in_an_index(
    stockroom, viewer, level, others_have
):
    move("receive", 5, "A-3")
    client = signed_in(viewer)

    def grow(numbers):
        add_items(numbers, on_hand=others_have, sellable=others_have)

    assert pages_that_grow(client, ITEMS, [{"stock": level}], grow) == []
    assert skus(client, stock=level) == [{"in": "BOLT", "out": "MILK"}[level]]


@pytest.mark.skipif(
    connection.vendor != "sqlite", reason="PostgreSQL reads more of a table this small for some."
)
def test_the_first_page_of_movements_reads_no_more_of_a_longer_history(stockroom, viewer):
    add_items(range(300))
    add_sites()
    washers, place = (
        list(Item.objects.filter(sku__startswith="N")),
        Location.objects.get(code="O-1"),
    )
    change = Change.objects.create(via="admin")

    def add_movements(numbers):
        fields = {"change": change, "action": "receive", "quantity": 1, "after": 1, "at": change.at}
        rows = (Movement(item=washers[n % 300], location=place, **fields) for n in numbers)
        Movement.objects.bulk_create(rows)

    move("issue", 1, actor=ledger.Actor(viewer), reference="SO-1")
    queries = [
        *({}, {"q": "bolt"}, {"q": "no such item"}, {"user": "viewer"}, {"reference": "SO-1"}),
        *({"lot": "L1"}, {"party": "Acme"}, {"action__exact": "issue"}),
        *({"q": "washer"}, {"location": "OSAKA"}, {"location": "TOKYO"}),
    ]

    assert pages_that_grow(signed_in(viewer), MOVEMENTS, queries, add_movements) == []


def test_a_long_list_is_counted_only_some_pages_ahead_and_every_page_is_reachable(viewer):
    add_items(range(1102))
    client = signed_in(viewer)

    assert "More than 1,000 rows" in client.get(ITEMS).text
    assert skus(client, p=23) == skus(client, p=23, q="washer") == ["N01100", "N01101"]


def test_a_search_with_too_many_matches_still_finds_the_exact_and_the_filtered_ones(viewer):
    add_items(range(1102))
    ledger.save_item("WASHER", {"name": "Newest", "category": "Rare"}, create=True)
    client = signed_in(viewer)

    assert skus(client, q="washer")[:2] == ["WASHER", "N00000"]
    assert skus(client, q="wash", category="Rare") == ["WASHER"]
