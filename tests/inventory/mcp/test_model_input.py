"""A value with one sensible reading is accepted. One that could destroy data is not guessed."""

import json

import pytest

from inventory.models import Item
from tests.inventory.api.conftest import columns, line
from tests.inventory.mcp.asking import applied, previewed
from tests.inventory.wholesaler import open_wholesaler

CODE = "14901234567891"
CASE = {"name": "case", "size": 12}
RECEIPT = line("receive", 1, "O-1", sku="GIFT")


@pytest.fixture(autouse=True)
def wholesaler(stockroom):
    open_wholesaler()


def pack_barcodes():
    return [pack.barcode for pack in Item.objects.get(sku="TEA").pack_list]


@pytest.mark.parametrize(
    "sent", [{}, {"barcode": ""}, {"barcode": None}, {"name": "CASE"}, {"name": "ケース"}]
)
def test_a_pack_keeps_its_barcode_if_none_is_sent(host, sent):
    applied(host, "save_item", sku="TEA", packs=[CASE | sent])
    applied(host, "save_item", items=[{"sku": "TEA", "packs": [CASE | sent | {"size": 24}]}])
    assert pack_barcodes() == [CODE]


def test_a_barcode_can_move_to_another_pack(host):
    packs = [CASE, {"name": "box", "size": 6, "barcode": CODE}]
    applied(host, "save_item", sku="TEA", packs=packs)
    assert pack_barcodes() == ["", CODE]


@pytest.mark.parametrize("beside", [{}, {"packs": [CASE]}])
def test_remove_barcodes_takes_that_of_a_pack(host, beside):
    saved = applied(host, "save_item", sku="TEA", remove_barcodes=[CODE], **beside)
    assert not any(pack_barcodes())
    applied(host, "undo_change", change_id=saved["change_id"])
    assert pack_barcodes() == [CODE, ""]


def test_rest_empties_the_barcode_of_a_pack(api):
    api.post("/api/v1/save-item/", {"sku": "TEA", "packs": [CASE | {"barcode": ""}]})
    assert pack_barcodes() == [""]


@pytest.mark.parametrize("nothing", ["null", []])
def test_a_placeholder_is_left_out_whatever_the_type(host, nothing):
    names = ["packs", "clear", "items", "add_barcodes", "supplier", "unit_cost", "confirmation"]
    result = previewed(host, "save_item", sku="TEA", notes="Dry", **dict.fromkeys(names, nothing))
    assert columns(result["changes"], "field") == [("notes",)]
    assert host.call("list_movements", sku=nothing, limit=nothing).data["results"]


@pytest.mark.parametrize("lot", ["NULL", "None", "undefined"])
def test_a_lot_named_like_a_placeholder_gets_a_warning(host, lot):
    [warning] = previewed(host, lines=[RECEIPT | {"lot": lot}])["warnings"]
    assert f"“{lot}”" in warning


@pytest.mark.parametrize("form", [dict, json.dumps])
def test_one_line_is_a_list_of_one(host, form):
    assert len(previewed(host, lines=form(RECEIPT))["lines"]) == 1
    wanted = form({"sku": "TEA", "quantity": 1})
    assert previewed(host, "hold_stock", action="reserve", reference="S", lines=wanted)["holds"]


def test_one_name_is_a_list_of_one(host):
    edit = {"sku": "TEA", "add_aliases": "sencha", "clear": "supplier"}
    assert previewed(host, "save_item", items=edit)["items"][0]["changes"]
    item = applied(host, "save_item", **edit)["item"]
    assert (item["aliases"], item["supplier"]) == (["sencha"], "")


def test_one_pack_is_not_taken_for_all_of_them(host):
    assert "packs: must be a list" in host.call("save_item", sku="TEA", packs=CASE).text
