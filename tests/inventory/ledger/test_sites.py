"""Locations inside locations."""

import pytest

from inventory import ledger
from inventory.access import scope_of
from inventory.ledger import LedgerError
from inventory.models import Location, below
from tests.inventory.stockroom import SYSTEM, add_sites, day, hold, limit_to, move, seen, stock


@pytest.fixture(autouse=True)
def _sites(_stockroom_that_stays_consistent):
    add_sites()


def save(code, /, create=False, **values):
    return ledger.save_location(code, values, SYSTEM, create=create)


def inside(code):
    return [
        place.code for place in Location.objects.filter(below(ledger.find_location(code), "pk"))
    ]


def test_an_issue_from_a_site_spans_its_bins_earliest_expiry_first():
    move("receive", 216, "O-1", lot="LATE", expires_on=day(30))
    move("receive", 60, "O-2", lot="SOON", expires_on=day(3))
    move("receive", 500, "T-1", lot="FIRST", expires_on=day(1))
    assert move("issue", 100, "OSAKA").warnings == []
    assert stock() == {"O-1/LATE": 176, "T-1/FIRST": 500}
    with pytest.raises(LedgerError, match="OSAKA has 176 to take"):
        move("issue", 177, "OSAKA")


def test_a_location_left_out_is_the_only_bin_that_fits_else_the_only_site():
    for place, quantity in [("O-1", 60), ("O-2", 216), ("T-1", 50)]:
        move("receive", quantity, place)
    move("issue", 100)
    assert stock() == {"O-1": 60, "O-2": 116, "T-1": 50}
    with pytest.raises(LedgerError, match="which location"):
        move("issue", 55)
    move("issue", 170)
    assert stock() == {"O-2": 6, "T-1": 50}


def test_a_site_does_not_stand_for_its_quarantine_bin():
    save("O-Q", create=True, parent="OSAKA", sellable=False)
    move("receive", 5, "O-Q")
    with pytest.raises(LedgerError, match="OSAKA has 0 to take"):
        move("issue", 1, "OSAKA")


@pytest.mark.parametrize("action", ["receive", "count"])
def test_stock_booked_to_a_site_goes_to_the_bin_that_has_the_item(action):
    move("receive", 1, "O-2")
    assert move(action, 5, "OSAKA").movements[0].location.code == "O-2"
    move("receive", 1, "O-1")
    with pytest.raises(LedgerError, match=r"which location for BOLT: O-2 \(.\), O-1"):
        move(action, 5, "OSAKA")
    assert move(action, 5, "TOKYO").warnings == [
        "BOLT is booked to TOKYO itself, not to a bin in it."
    ]


def test_a_transfer_between_sites_spans_bins_and_one_within_a_site_puts_stock_away():
    move("receive", 5, "OSAKA")
    move("transfer", 2, "OSAKA", to_location="O-1")
    move("transfer", 3, "OSAKA", to_location="O-1")
    move("receive", 4, "O-2")
    move("receive", 1, "T-1")
    move("transfer", 7, "OSAKA", to_location="TOKYO")
    assert stock() == {"O-2": 2, "T-1": 8}


def test_a_reservation_at_a_site_is_served_and_protected_there():
    move("receive", 10, "O-1")
    move("receive", 10, "T-1")
    with pytest.raises(LedgerError, match="Only 10 of BOLT is available to reserve"):
        hold("reserve", 11, location="OSAKA")
    held = hold("reserve", 8, location="OSAKA")
    for action, line in [("issue", {}), ("transfer", {"to_location": "T-1"})]:
        with pytest.raises(LedgerError, match=r"Only 2 .*\(8; OSAKA\)"):
            move(action, 3, "O-1", **line)
    move("transfer", 10, "O-1", to_location="O-2")
    move("issue", 8, hold_id=held.pk)
    assert stock() == {"O-2": 2, "T-1": 10}


@pytest.mark.parametrize("recalled", [True, False])
def test_a_shortage_at_one_site_does_not_stop_another(recalled):
    move("receive", 10, "O-1", lot="GOOD")
    move("receive", 50, "T-1", lot="BAD")
    hold("reserve", 2)
    if recalled:
        hold("reserve", 40, location="TOKYO")
    move("block", None, lot="BAD")
    if not recalled:
        hold("reserve", 40, location="TOKYO", backorder=True)
    with pytest.raises(LedgerError, match="Only 8 of BOLT"):
        move("issue", 9, "OSAKA")
    move("issue", 3, "OSAKA")
    hold("reserve", 1, location="OSAKA")
    waiting = hold("reserve", 6, location="OSAKA", backorder=True)
    with pytest.raises(LedgerError, match="Only 4 of BOLT"):
        move("issue", 5, "OSAKA", hold_id=waiting.pk)
    move("issue", 4, "OSAKA", hold_id=waiting.pk)


def test_a_shared_reservation_does_not_tell_what_another_site_has(clerk):
    move("receive", 3, "O-1")
    move("receive", 70, "T-1")
    move("receive", 5, "T-1", lot="BAD")
    move("block", None, lot="BAD")
    shared, osaka = hold("reserve", 10), limit_to(clerk, "OSAKA")

    def update(quantity):
        return ledger.hold("update", [ledger.HoldLine(None, quantity, hold_id=shared.pk)], osaka)

    for quantity in (14, 999):
        with pytest.raises(LedgerError, match=r"Only 3 of BOLT .* already is\)\. To wait"):
            update(quantity)
    update(13)
    ledger.undo(update(1).change.pk, osaka)
    assert seen("reserved") == (13,)


def test_a_block_is_shown_to_the_sites_that_had_the_lot_and_to_its_author(clerk):
    for place, lot in [("O-1", "HERE"), ("T-1", "THERE"), ("T-1", "OWN")]:
        move("receive", 1, place, lot=lot)
    osaka = limit_to(clerk, "OSAKA")
    move("block", None, lot="HERE")
    elsewhere = move("block", None, lot="THERE").change
    move("block", None, lot="OWN", actor=osaka)
    scope = scope_of(clerk)
    assert {edit.lot for edit in scope.edits().filter(subject="lot")} == {"HERE", "OWN"}
    assert elsewhere not in scope.changes()


def test_bins_move_with_their_parent_and_follow_whether_it_is_sellable():
    save("O-1-A", create=True, parent="o-1")
    move("receive", 5, "O-1-A")
    assert save("O-1", parent="RETURNS").warnings == [
        "The 5 units in O-1 are no longer available.",
        "O-1 is not sellable while a location above it is not.",
    ]
    assert (inside("RETURNS"), seen("available")) == (["O-1", "O-1-A", "RETURNS"], (0,))
    assert save("O-1", parent="").changes == {"parent": ("RETURNS", None)}
    assert (inside("OSAKA"), seen("available")) == (["O-2", "OSAKA"], (5,))


@pytest.mark.parametrize(
    ("code", "values", "said"),
    [
        ("OSAKA", {"parent": "O-1"}, "O-1 is OSAKA or lies inside it"),
        ("OSAKA", {"parent": "OSAKA"}, "lies inside it"),
        ("O-1", {"parent": "OSKA"}, "Nearest: OSAKA"),
        ("O-1", {"code": "ｏ-２"}, "Location O-2 already exists"),
        ("O-1", {"code": "x" * 65}, "at most 64"),
        ("O-1", {"code": " "}, "visible"),
        ("004217", {"create": True}, "already a barcode of BOLT"),
    ],
)
def test_a_bad_location_is_refused_and_nothing_changes(code, values, said):
    ledger.save_item("BOLT", {}, add_barcodes=["004217"])
    before = list(Location.objects.values())
    with pytest.raises(LedgerError, match=said):
        save(code, **values)
    assert list(Location.objects.values()) == before


def test_locations_nest_at_most_ten_deep():
    for level in range(1, 10):
        save(f"L{level}", create=True, parent=f"L{level - 1}" if level > 1 else "")
    with pytest.raises(LedgerError, match="at most 10 deep"):
        save("OSAKA", parent="L9")
    save("OSAKA", parent="L8")
