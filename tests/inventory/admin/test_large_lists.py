"""What a list costs must not follow the size of its table."""

import pytest
from django.db import connection

from inventory import ledger
from inventory.models import Item
from tests.inventory.admin.pages import listed, signed_in, url

ITEMS = url("item_changelist")


def add_items(numbers):
    Item.objects.bulk_create(Item(sku=f"N{n:05}", name=f"Washer {n}").derive() for n in numbers)


def skus(client, **query):
    return [item.sku for item in listed(client.get(ITEMS, query))]


def sqlite_steps(open_page):
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(1), 100)
    try:
        open_page()
    finally:
        connection.connection.set_progress_handler(None, 0)
    return len(steps)


def postgresql_rows(open_page):
    def read_so_far():
        cursor.execute(
            "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables"
            " WHERE relname = 'inventory_item'"
        )
        return cursor.fetchone()[0]

    with connection.cursor() as cursor:
        cursor.execute("ANALYZE inventory_item")
        before = read_so_far()
        open_page()
        return read_so_far() - before


@pytest.mark.parametrize("query", [{}, {"q": "washer"}, {"q": "N00007"}, {"stock": "reorder"}])
def test_the_first_page_of_items_reads_no_more_of_a_larger_table(viewer, query):
    work = sqlite_steps if connection.vendor == "sqlite" else postgresql_rows
    client = signed_in(viewer)
    add_items(range(1_500))
    small = work(lambda: skus(client, **query))

    add_items(range(1_500, 6_000))

    assert work(lambda: skus(client, **query)) <= 1.5 * small + 10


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
