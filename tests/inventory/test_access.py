"""A user who is limited to Osaka, and one who may not see costs."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.contrib.auth.models import Permission, User
from django.core.exceptions import PermissionDenied
from django.db import connection

from inventory import ledger
from inventory.access import scope_of
from inventory.ledger import Actor, Count, HoldLine, LedgerError, Line
from inventory.models import Change, Location
from inventory.search import search
from inventory.summary import summary
from tests.inventory.stockroom import (
    SYSTEM,
    add_sites,
    day,
    hold,
    limit_to,
    move,
    open_stockroom,
    seen,
    stock,
)

# Nothing that Osaka is told may contain these.
TOKYOS = ("TOKYO", "T-1", "777", "787", "SECRET")


@pytest.fixture(autouse=True)
def osaka(manager):
    open_stockroom()
    add_sites()
    ledger.save_item("BOLT", {"unit_cost": 2})
    move("receive", 10, "O-1", lot="L1")
    move("receive", 777, "T-1", lot="SECRET", reference="DN-1")
    hold("reserve", 700, reference="SECRET", location="TOKYO")
    hold("expect", 777, reference="SECRET-PO", location="T-1")
    yield limit_to(manager, "OSAKA")
    assert list(ledger.discrepancies()) == []


def test_lists_and_totals_keep_to_the_users_sites(osaka):
    scope = scope_of(osaka.user)
    assert [place.code for place in scope.locations()] == ["O-1", "O-2", "OSAKA"]
    assert (scope.balances().count(), scope.movements().count(), scope.holds().count()) == (1, 1, 0)
    assert scope.changes(Change.objects.all()).count() == 1
    assert set(scope.changes().values_list("kind", flat=True)) == {"stock", "item"}
    item = ledger.find_item("BOLT", scope=scope)
    assert (item.on_hand, item.available, item.reserved, item.on_order) == (10, 10, 0, 0)
    whole = summary(scope)
    assert (whole.units, whole.value, len(whole.largest_locations)) == (10, 20, 1)
    [row] = search("BOLT", scope=scope).rows
    assert (row["available"], row["locations"]) == (10, [{"location": "O-1", "quantity": 10}])
    assert scope_of(None).at(ledger.find_location("TOKYO")).items().get(sku="BOLT").available == 77


def test_a_reservation_with_no_location_counts_only_where_other_sites_cannot_serve_it(osaka):
    for quantity, available in [(77, 10), (4, 6)]:
        hold("reserve", quantity)
        assert ledger.find_item("BOLT", scope=scope_of(osaka.user)).available == available


@pytest.mark.parametrize(
    "write",
    [
        lambda actor: move("issue", 11, actor=actor),
        lambda actor: move("issue", 1, "TOKY", actor=actor),
        lambda actor: move("issue", 1, lot="NONE", actor=actor),
        lambda actor: move("issue", 1, hold_id=10**9, actor=actor),
        lambda actor: move("receive", 1, sku="MILK", actor=actor),
        lambda actor: move("block", None, actor=actor),
        lambda actor: move("block", None, lot="NONE", actor=actor),
        lambda actor: ledger.apply([], actor, fulfil="SO-0"),
        lambda actor: ledger.hold("reserve", [HoldLine("BOLT", 11)], actor),
        lambda actor: ledger.hold("release", [HoldLine("BOLT")], actor),
        lambda actor: ledger.save_location("NEW", {}, actor, create=True),
        lambda actor: ledger.save_location("O-1", {"parent": ""}, actor),
    ],
)
def test_a_refusal_tells_nothing_of_another_site(osaka, write):
    with pytest.raises(LedgerError) as refused:
        write(osaka)
    assert not any(word in str(refused.value) for word in TOKYOS)


def test_a_result_tells_nothing_of_another_site(osaka):
    receipt = move("receive", 1, lot="L1", reference="DN-1", actor=osaka)
    assert (receipt.warnings, receipt.movements[0].item.on_hand) == ([], 11)
    saved = ledger.save_item("BOLT", {"unit": "kg"}, actor=osaka)
    assert (saved.item.on_hand, saved.warnings[0][:14]) == (11, "The 11 on hand")


def test_another_sites_stock_holds_and_locations_cannot_be_changed(osaka):
    tokyo, bolt = Location.objects.get(code="T-1"), ledger.find_item("BOLT")
    writes = [
        lambda: move("issue", 1, "T-1", actor=osaka),
        lambda: move("count", 0, tokyo, actor=osaka),
        lambda: move("transfer", 1, to_location="T-1", actor=osaka),
        lambda: ledger.apply([], osaka, fulfil="SECRET"),
        lambda: ledger.hold("release", [], osaka, reference="SECRET"),
        lambda: ledger.hold("release", [HoldLine(hold_id=bolt.holds.first().pk)], osaka),
        lambda: ledger.hold("expect", [HoldLine("BOLT", 1)], osaka, location="TOKYO"),
        lambda: ledger.save_location("T-1", {"name": "Mine"}, osaka),
        lambda: ledger.save_location("O-1", {"parent": "TOKYO"}, osaka),
        lambda: ledger.record_counts([Count(bolt.pk, tokyo.pk, "SECRET", quantity=0)], osaka),
        lambda: ledger.undo(tokyo.movements.get().change_id, osaka),
    ]
    for write in writes:
        with pytest.raises(LedgerError):
            write()
    between = move("transfer", 1, "T-1", to_location="O-1")
    with pytest.raises(PermissionDenied, match="beyond your sites"):
        ledger.undo(between.change.pk, osaka)


def test_what_is_left_out_is_in_the_users_site(osaka):
    move("issue", 1, actor=osaka)
    assert stock() == {"O-1/L1": 9, "T-1/SECRET": 777}
    assert ledger.hold("reserve", [HoldLine("BOLT", 1)], osaka).holds[0].location.code == "OSAKA"
    limit_to(osaka.user, "SHOP")
    with pytest.raises(LedgerError, match="which of your sites this is for: OSAKA, SHOP"):
        ledger.hold("expect", [HoldLine("BOLT", 1)], osaka)


def test_a_block_reaches_every_site_and_shows_only_ones_own(osaka):
    move("receive", 5, "T-1", lot="L1")
    blocked = ledger.apply([Line("block", "BOLT", lot="L1")], osaka)
    assert ([m.location.code for m in blocked.movements], seen("blocked")) == (["O-1"], (15,))


@pytest.mark.parametrize("place", ["O-1", "T-1"], ids=["at both sites", "only at the other"])
def test_a_lot_with_stock_at_another_site_cannot_be_unblocked(osaka, place):
    move("receive", 5, place, lot="L2")
    move("receive", 777, "T-1", lot="L2")
    blocked = move("block", None, lot="L2", actor=osaka).change
    unblock = [Line("unblock", "BOLT", lot="l2")]
    for field, attempt in [
        ("lot", lambda: ledger.apply(unblock, osaka)),
        # Yesterday, the other site had none of it yet.
        ("lot", lambda: ledger.apply(unblock, osaka, occurred_on=day(-1))),
        ("change_id", lambda: ledger.undo(blocked.pk, osaka)),
    ]:
        with pytest.raises(LedgerError) as refused:
            attempt()
        [problem] = refused.value.problems
        assert problem.field == field
        assert problem.message == (
            "Lot L2 of BOLT has stock outside your sites. Ask a manager of all sites to unblock it."
        )
    assert seen("blocked") == (782,)


def test_a_lot_can_be_unblocked_once_no_other_site_has_any(osaka):
    move("receive", 5, "T-1", lot="L1")
    blocked = move("block", None, lot="L1", actor=osaka).change
    move("discard", 5, "T-1", lot="L1")
    ledger.undo(blocked.pk, osaka)
    move("block", None, lot="L1")
    move("unblock", None, lot="L1", actor=osaka)
    assert seen("blocked") == (0,)


def test_an_unblock_that_frees_nothing_only_warns_and_any_unblock_can_be_undone(osaka):
    move("receive", 5, "T-1", lot="L1")
    assert move("unblock", None, lot="L1", actor=osaka).warnings == [
        "Lot L1 of BOLT is not blocked."
    ]
    move("block", None, lot="L1")
    ledger.undo(move("unblock", None, lot="L1").change.pk, osaka)
    assert seen("blocked") == (15,)


def test_any_site_can_shrink_fulfil_or_release_a_hold_that_names_no_location(osaka):
    shared = hold("reserve", 9, reference="SO-1")
    ledger.hold("update", [HoldLine(quantity=6, hold_id=shared.pk)], osaka)
    move("issue", 2, "O-1", hold_id=shared.pk, actor=osaka)
    released = ledger.hold("release", [], osaka, reference="SO-1")
    assert (released.change.user, released.holds[0].fulfilled) == (osaka.user, 2)
    assert seen("reserved") == (700,)


def test_history_hides_the_other_site_that_a_hold_came_from(osaka):
    moved = ledger.hold("update", [], SYSTEM, reference="SECRET-PO", location="O-1")
    assert scope_of(osaka.user).shown_edit(moved.edits[0]) == ("…", "O-1")


def test_without_view_cost_no_cost_is_seen_set_or_undone(clerk):
    added = ledger.hold("expect", [HoldLine("MILK", 1, unit_cost=5)], SYSTEM)
    repriced = ledger.hold("update", [HoldLine("MILK", unit_cost=6)], Actor(clerk))
    clerk.groups.get().permissions.remove(Permission.objects.get(codename="view_cost"))
    clerk = User.objects.get(pk=clerk.pk)
    scope = scope_of(clerk)
    assert (summary(scope).value, summary(scope).reorder_cost) == (None, None)
    assert not scope.edits().filter(field="unit_cost").exists()
    assert added.edits[0].new.keys() - scope.shown_edit(added.edits[0])[1].keys() == {"unit_cost"}
    with pytest.raises(LedgerError, match="may not see or set costs"):
        ledger.save_item("BOLT", {"unit_cost": 2}, actor=Actor(clerk))
    with pytest.raises(LedgerError, match="may not see or set costs"):
        ledger.hold("expect", [HoldLine("BOLT", 1, unit_cost=1)], Actor(clerk))
    with pytest.raises(PermissionDenied, match="view_cost"):
        ledger.undo(repriced.change.pk, Actor(clerk))


def test_the_upgrade_lets_everyone_who_saw_costs_go_on_seeing_them(outsider):
    migration = import_module("inventory.migrations.0003_existing_users_view_cost")
    member, direct = (User.objects.create_user(name) for name in ("member", "direct"))
    member.groups.create(name="Buyers")
    direct.user_permissions.add(Permission.objects.get(codename="view_item"))
    migration.grant_view_cost(apps, SimpleNamespace(connection=connection))
    assert [scope_of(user).sees_cost for user in (member, direct, outsider)] == [True, True, False]
