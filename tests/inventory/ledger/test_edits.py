"""Item edits, holds, locations and imports are changes too, with history and undo."""

from decimal import Decimal

import pytest
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.utils import timezone

from inventory import ledger
from inventory.ledger import Actor, Count, HoldLine, ItemEdit, ItemInput, LedgerError
from inventory.models import Change, Edit, Hold, Item, Location
from inventory.search import search
from tests.inventory.stockroom import SYSTEM, day, hold, move, seen, stock


def undo(result, actor=SYSTEM):
    return ledger.undo(result.change.pk, actor)


def stored(result):
    return list(result.change.edits.order_by("pk").values_list("label", "field", "old", "new"))


def test_an_item_edit_records_who_changed_what_and_is_no_stock_change(manager):
    actor = Actor(manager, "mcp", "Claude", "client-1")
    saved = ledger.save_item("BOLT", {"unit_cost": "1.50", "name": "Hex bolt M6"}, actor=actor)
    assert stored(saved) == [("BOLT", "unit_cost", None, "1.5")]
    about = Change.log.values_list("kind", "user", "connection").get(pk=saved.change.pk)
    assert (about, Change.objects.count()) == (("item", manager.pk, "client-1"), 0)
    assert ledger.save_item("BOLT", {"unit_cost": 1.5}).change is None


@pytest.mark.parametrize("write", [lambda rows: rows.update(new=1), lambda rows: rows.delete()])
def test_edits_are_append_only(write):
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        write(Edit.objects.all())


def test_an_undo_restores_every_kind_of_field():
    ledger.save_item("BOLT", {"barcodes": ["111"], "aliases": ["ねじ"], "lead_days": 3})
    before = Item.objects.values().get(sku="BOLT")
    packs = [{"name": "case", "size": 6, "barcode": "111"}]
    values = {"sku": "B-2", "pack_size": None, "active": False, "lead_days": 9, "packs": packs}
    saved = ledger.save_item("BOLT", values | {"aliases": [], "min_order": "0.5"})
    undone = undo(saved)
    assert Item.objects.values().get(sku="BOLT") == before
    assert ledger.find_item("111").barcode_list == ["111"] and search("ネジ").rows
    assert {(f, old, new) for _l, f, new, old in stored(undone) if f == "sku"} == {
        ("sku", "BOLT", "B-2")
    }
    with pytest.raises(LedgerError, match="already undone"):
        undo(saved)


def test_only_a_later_edit_of_the_same_field_stands_in_the_way():
    first = ledger.save_item("BOLT", {"unit_cost": 5})
    second, third = (ledger.save_item("BOLT", {"unit_cost": cost}) for cost in (6, 5))
    ledger.save_item("BOLT", {"notes": "Zinc"})
    with pytest.raises(LedgerError, match=f"“unit_cost” of BOLT .* in change {second.change.pk}"):
        undo(first)
    for each in (third, second, first):
        undo(each)
    assert seen("unit_cost", "notes") == (None, "Zinc")


def test_an_undo_does_not_take_back_a_barcode_that_another_item_now_has():
    ledger.save_item("BOLT", {}, add_barcodes=["111"])
    removal = ledger.save_item("BOLT", {}, remove_barcodes=["111"])
    ledger.save_item("MILK", {}, add_barcodes=["111"])
    with pytest.raises(LedgerError, match="already a barcode of MILK"):
        undo(removal)


def test_undoing_a_new_item_makes_it_inactive_once_it_has_no_stock():
    added = ledger.save_item("NUT", {"name": "Nut"}, create=True)
    receipt = move("receive", 1, "A-3", sku="NUT")
    with pytest.raises(LedgerError, match="NUT now has stock"):
        undo(added)
    undo(receipt)
    undo(added)
    assert seen("active", sku="NUT") == (False,)


def test_many_items_are_one_change_all_or_none():
    inputs = [
        ItemInput("BOLT", {"unit_cost": 2}, add_barcodes=["111"]),
        ItemInput("NUT", {"name": "Nut"}, create=True),
    ]
    bad = [
        ItemInput("MILK", {}, add_barcodes=["111"]),
        ItemInput("nut", {"name": "Again"}, create=True),
        ItemInput("bolt", {}),
        ItemInput("NOTHING", {}),
    ]
    with pytest.raises(LedgerError) as refused:
        ledger.save_items([*inputs, *bad], SYSTEM)
    places = [(problem.line, problem.field) for problem in refused.value.problems]
    assert (places, Item.objects.count()) == (
        [(2, "barcodes"), *((n, "sku") for n in (3, 4, 5))],
        2,
    )
    saved = ledger.save_items(inputs, SYSTEM)
    assert [row[:2] for row in stored(saved)] == [
        ("BOLT", "unit_cost"),
        ("BOLT", "barcodes"),
        ("NUT", "created"),
    ]


def test_a_barcode_moves_between_two_items_in_one_change_and_back():
    ledger.save_item("MILK", {}, add_barcodes=["111"])
    inputs = [ItemInput("BOLT", {"barcodes": ["111"]}), ItemInput("MILK", {"barcodes": []})]
    moved = ledger.save_items(inputs, SYSTEM)
    assert ledger.find_item("111").sku == "BOLT"
    undo(moved)
    assert ledger.find_item("111").sku == "MILK"


def test_a_holds_creation_update_and_release_are_undone_in_turn():
    move("receive", 10, "A-3")
    made = ledger.hold("reserve", [HoldLine("BOLT", 4)], SYSTEM, reference="SO-1")
    details = {"reference": "SO-1", "due_on": day(3), "party": "Acme", "location": "A-3"}
    updated = ledger.hold("update", [HoldLine("BOLT", 6)], SYSTEM, **details)
    released = ledger.hold("release", [], SYSTEM, reference="SO-1")
    assert stored(released) == [("BOLT", "status", "open", "released")]
    with pytest.raises(LedgerError, match="already fulfilled or released"):
        undo(updated)
    available = [seen("available")[0] for each in (released, updated, made) if undo(each)]
    assert available == [4, 6, 10]
    fields = "status", "due_on", "party_key", "location"
    assert Hold.objects.values_list(*fields).get() == ("released", None, "", None)


def test_a_hold_is_not_undone_over_a_delivery_or_into_stock_that_has_gone():
    move("receive", 10, "A-3")
    made = ledger.hold("reserve", [HoldLine("BOLT", 4)], SYSTEM)
    raised = ledger.hold("update", [HoldLine("BOLT", 6)], SYSTEM)
    issue = move("issue", 1, hold_id=made.holds[0].pk)
    with pytest.raises(LedgerError, match=r"“quantity” of hold .* has changed since"):
        undo(raised)
    undo(issue)
    undo(raised)
    move("issue", 1, hold_id=made.holds[0].pk)
    with pytest.raises(LedgerError, match="has been fulfilled"):
        undo(made)
    released = ledger.hold("release", [HoldLine("BOLT")], SYSTEM)
    move("issue", 8)
    with pytest.raises(LedgerError, match="Only 1 of BOLT"):
        undo(released)


def test_a_location_edit_is_undone_and_a_new_location_is_deleted_if_unused():
    person = Actor(None)
    added = ledger.save_location("C1", {"parent": "SHOP"}, person, create=True)
    assert stored(added) == [
        ("C1", "created", None, {"code": "C1", "parent": "SHOP", "sellable": True})
    ]
    undo(added)
    assert not Location.objects.filter(code="C1").exists()
    added = ledger.save_location("C1", {}, person, create=True)
    move("receive", 5, "C1")
    undo(ledger.save_location("C1", {"code": "C2", "parent": "RETURNS"}, SYSTEM))
    assert (stock(), seen("available")) == ({"C1": 5}, (5,))
    with pytest.raises(LedgerError, match="C1 has been used"):
        undo(added)


def test_a_deleted_item_stays_in_the_history():
    edited = ledger.save_item("MILK", {"notes": "Old"})
    deletion = ledger.record_deletion(edited.item, SYSTEM)
    edited.item.delete()
    assert deletion.edits.get().old["notes"] == "Old"
    for change in (deletion, edited.change):
        with pytest.raises(LedgerError, match="MILK has been deleted"):
            ledger.undo(change.pk, SYSTEM)


def test_an_import_is_one_change_whose_undo_leaves_only_what_it_added():
    bolt, place = ledger.find_item("BOLT"), ledger.find_location("SHOP")
    nut = Item.objects.create(sku="NUT", name="Nut")
    Item.objects.filter(pk=bolt.pk).update(unit_cost=3)
    edits = [
        ItemEdit(bolt.pk, "BOLT", "unit_cost", None, Decimal("3.00")),
        ItemEdit(nut.pk, "NUT", "created", None, {"name": "Nut"}),
    ]
    counts, expected = [Count(nut.pk, place.pk, quantity=5)], [Hold(item=nut, quantity=9)]
    change = ledger.record_import(counts, edits, SYSTEM, expected=expected)
    assert (change.kind, seen("on_hand", "on_order", sku="NUT")) == ("stock", (5, 9))
    assert "stay" in ledger.undo(change.pk, SYSTEM).notes[0]
    assert seen("on_hand", "on_order", "active", sku="NUT") == (0, 0, True)
    assert seen("unit_cost") == (None,)
    assert ledger.record_import([], [], SYSTEM) is None


def test_an_import_that_changes_only_a_date_can_be_undone():
    [moved] = move("receive", 5, "A-3", lot="L1", expires_on=day(5)).movements
    count = Count(moved.item_id, moved.location_id, "L1", day(-1))
    change = ledger.record_import([count], [], SYSTEM)
    assert seen("expired") == (5,)
    ledger.undo(change.pk, SYSTEM)
    assert seen("expired") == (0,)


def test_undoing_an_edit_takes_the_permission_to_make_it(clerk):
    saved = ledger.save_item("BOLT", {"notes": "Zinc"}, actor=Actor(clerk))
    with pytest.raises(PermissionDenied, match=r"inventory\.change_item"):
        undo(saved, Actor(clerk))
    undo(ledger.hold("expect", [HoldLine("BOLT", 1)], Actor(clerk)), Actor(clerk))


def test_all_that_one_connection_did_is_previewed_and_then_undone(clerk, manager):
    host, other_host = (Actor(clerk, "mcp", "Host", name) for name in ("one", "two"))
    move("receive", 100, "A-3", actor=host)
    ledger.save_item("BOLT", {"unit_cost": 2})
    since = timezone.now()
    for cost in (3, 4):
        ledger.save_item("BOLT", {"unit_cost": cost}, actor=host)
    move("discard", 10, actor=host)
    undo(move("discard", 1, actor=host), host)
    ledger.hold("reserve", [HoldLine("BOLT", 5)], host)
    sold_since = move("receive", 5, "A-3", sku="MILK", actor=host)
    move("issue", 2, sku="MILK", actor=other_host)
    assert [row["connection"] for row in ledger.connections()] == ["two", "one"]

    def reverse(**options):
        return ledger.undo_connection(clerk, "one", since, Actor(manager), **options)

    preview = reverse(preview=True)
    assert [each.change.undoes.kind for each in preview.undone] == ["hold", "stock", "item", "item"]
    [refused] = preview.refused
    assert refused.change == sold_since.change and "now has 3" in refused.reason
    assert (preview.worth.value, seen("available", "unit_cost")) == (240, (85, 4))

    later = hold("expect", 1)
    ledger.hold("release", [HoldLine(hold_id=later.pk)], host)
    applied = reverse(only={each.change.undoes_id for each in preview.undone})
    assert (len(applied.undone), seen("available", "unit_cost", "on_order")) == (4, (100, 2, 0))
