import pytest

from inventory import ledger
from inventory.ledger import LedgerError
from inventory.models import Item
from inventory.search import search


def test_an_edit_gives_old_and_new_values_of_what_differs():
    saved = ledger.save_item("bolt", {"name": "Hex bolt M6", "pack_size": 12}, add_aliases=["ねじ"])
    assert saved.changes == {"pack_size": (24, 12), "aliases": ([], ["ねじ"])}
    assert [row["sku"] for row in search("ネジ").rows] == ["BOLT"]
    ledger.save_item("BOLT", {}, remove_aliases=["ネジ"])
    assert search("ネジ").rows == []


def test_a_barcode_may_be_the_items_own_sku_but_no_other_items_code():
    ledger.save_item("BOLT", {}, add_barcodes=["BOLT", "004217"])
    with pytest.raises(LedgerError, match="already the SKU of “Oat milk”"):
        ledger.save_item("BOLT", {}, add_barcodes=["milk"])
    with pytest.raises(LedgerError, match="already a barcode of BOLT"):
        ledger.save_item("MILK", {}, add_barcodes=["００４２１７"])
    with pytest.raises(LedgerError, match="already a barcode of BOLT"):
        ledger.save_item("004217", {"name": "New"}, create=True)


def test_every_bad_field_is_named_and_nothing_is_saved():
    values = {"unit_cost": -1, "esa_url": "ftp://example.com/a"}
    with pytest.raises(LedgerError) as refused:
        ledger.save_item("ｂｏｌｔ", values, create=True, remove_barcodes=["1"])
    fields = {problem.field for problem in refused.value.problems}
    assert fields == {"sku", "name", "unit_cost", "esa_url", "barcodes"}
    assert Item.objects.count() == 2


@pytest.mark.parametrize("sku", ["", " ", "\u200b", "a\nb", "x" * 65])
def test_a_sku_must_be_visible_and_on_one_line(sku):
    with pytest.raises(LedgerError):
        ledger.save_item(sku, {"name": "New"}, create=True)
