import random
from decimal import Decimal

import pytest
from django.core.management import call_command
from django.db import connection

from inventory.models import Alias, Balance, Barcode, Item, Location
from inventory.search import matching, normalize, search

pytestmark = pytest.mark.django_db


def add(sku, name, *, aliases=(), barcodes=(), **fields):
    item = Item.objects.create(sku=sku, name=name, **fields)
    for text in aliases:
        Alias.objects.create(item=item, text=text)
    for text in barcodes:
        Barcode.objects.create(item=item, text=text)
    return item


def skus(query, limit=50):
    found, after = [], None
    while True:
        page = search(query, limit=limit, after=after)
        found += [row["sku"] for row in page.rows]
        if not (after := page.next):
            return found


@pytest.fixture
def shop():
    add("CB-100", "USBケーブル 2m", barcodes=["4901234567894"])
    add("GL-7", "軍手 Lサイズ", aliases=["ぐんて"])
    add("JL/2.5", "寒天ｾﾞﾘｰ　ﾏｽｶｯﾄ")
    add("004217", "Crème brûlée torch")


@pytest.mark.parametrize(
    ("query", "sku"),
    [
        ("けーぶる", "CB-100"),
        ("ｹｰﾌﾞﾙ", "CB-100"),
        ("ＵＳＢ", "CB-100"),
        ("2M\u3000usb", "CB-100"),
        ("b-10", "CB-100"),
        ("4901234567894", "CB-100"),
        ("34567", "CB-100"),
        ("軍手", "GL-7"),
        ("手", "GL-7"),
        ("グンテ", "GL-7"),
        ("寒天ぜりー", "JL/2.5"),
        ("/", "JL/2.5"),
        ("CREME BRULEE", "004217"),
        ("h", "004217"),
        ("torch e", "004217"),
    ],
)
def test_any_spelling_of_any_part_finds_the_item(shop, query, sku):
    assert skus(query) == [sku]


@pytest.mark.parametrize("query", ["usb 軍手", "手軍", "2mcb", "torch z", "", " \u200b"])
def test_every_word_must_occur(shop, query):
    assert skus(query) == []


def test_names_come_back_as_stored(shop):
    assert search("ぜりー").rows[0]["name"] == "寒天ｾﾞﾘｰ　ﾏｽｶｯﾄ"


@pytest.mark.parametrize("word", [*"%_\\'\"*^(&|!{", "%s", "x:*", "NEAR(", "NOT", "'';--", "\\n"])
def test_query_syntax_is_only_text(word):
    add("A", f"p{word}q")
    add("B", "plain")
    assert skus(word) == skus(f"p{word}q") == ["A"]


@pytest.mark.parametrize("limit", [1, 2, 3, 50])
def test_exact_codes_rank_before_names_then_aliases_then_the_rest_on_any_page_size(limit):
    add("P1", "tape measure")
    add("AL", "adhesive", aliases=["Tape"])
    add("N1", "Tape", aliases=["tape"])
    add("P2", "duct tape")
    add("N2", "TAPE")
    add("X", "roll", barcodes=["TAPE"])
    add("P3", "taper")
    assert skus("tape", limit) == ["X", "N1", "N2", "AL", "P1", "P2", "P3"]


def test_a_whole_sku_ranks_before_one_that_contains_it():
    add("AB-12", "one")
    add("AB-1", "two")
    assert skus("ａｂ-1") == ["AB-1", "AB-12"]


def test_pages_agree_with_a_scan_of_random_text():
    rng = random.Random(7)

    def text(longest):
        return "".join(rng.choices("ab1'ア軍 ", [4, 4, 2, 1, 2, 1, 1], k=rng.randint(1, longest)))

    # Spread out, so that on PostgreSQL the ids fall in many windows, and on their edges.
    edges = [16384 + 131072 * window - last for window in range(3) for last in (0, 1)]
    ids = sorted({*edges, *rng.sample(range(1, 900_000), 150)})
    items = Item.objects.bulk_create(Item(pk=n, sku=f"S{n}", name=text(30)).derive() for n in ids)
    for query in (text(8) for _ in range(60)):
        words = normalize(query).split()
        expected = sorted(i.sku for i in items if all(word in i.search_text for word in words))
        assert sorted(skus(query, 17)) == (expected if words else []), query
        assert sorted(i.sku for i in matching(Item.objects.all(), query)) == expected, query


def test_the_index_follows_edits_and_deletions():
    item = add("A", "hammer", barcodes=["777001"])
    item.name = "mallet"
    item.save()
    assert (skus("hammer"), skus("mallet"), skus("7700")) == ([], ["A"], ["A"])
    item.barcodes.get().delete()
    assert skus("7700") == []
    item.delete()
    assert skus("mallet") == []


def test_a_row_adds_up_lots_and_says_what_it_leaves_out(django_assert_num_queries):
    item = add("A", "flour", active=False, reserved=Decimal("2.3"))
    places = [Location.objects.create(code=f"L{n:02}") for n in range(23)]
    Balance.objects.bulk_create(
        [Balance(item=item, location=place, quantity=1) for place in places[1:]]
        + [Balance(item=item, location=places[0], quantity=0)]
        + [Balance(item=item, location=places[9], lot=lot, quantity="0.1") for lot in "xyz"]
    )
    with django_assert_num_queries(1):
        (row,) = search("flour").rows
    assert row["locations"][0] == {"location": "L09", "quantity": Decimal("1.3")}
    assert (len(row["locations"]), row["more_locations"]) == (20, 2)
    assert (row["on_hand"], row["available"], row["inactive"]) == (Decimal("22.3"), 20, True)


@pytest.mark.django_db(transaction=True)
def test_migrate_restores_a_trigger_that_a_table_rebuild_dropped():
    on_table = " ON inventory_item" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TRIGGER inventory_search_insert{on_table}")
    add("A", "missed spanner")
    call_command("migrate", verbosity=0)
    add("B", "later spanner")
    assert skus("spanner") == ["A", "B"]


@pytest.mark.django_db(transaction=True)
def test_a_flush_empties_the_index():
    pk = add("A", "spanner").pk
    call_command("flush", interactive=False, verbosity=0)
    add("B", "pliers", pk=pk)
    assert (skus("spanner"), skus("pliers")) == ([], ["B"])


def test_the_filter_works_on_related_models_and_can_stop_early():
    place = Location.objects.create(code="A")
    for sku, name in [("1", "rake"), ("2", "hoe"), ("3", "hoe")]:
        Balance.objects.create(item=add(sku, name), location=place)
    balances = Balance.objects.order_by("pk").values_list("item__sku", flat=True)
    assert list(matching(balances, "hoe", field="item")) == ["2", "3"]
    assert list(matching(balances, "hoe", field="item", limit=1)) == ["2"]
