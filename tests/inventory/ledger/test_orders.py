"""Orders: the holds that share a reference."""

import pytest

from inventory import ledger
from inventory.ledger import HoldLine, LedgerError
from inventory.models import Hold, Movement, of_reference
from tests.inventory.stockroom import SYSTEM, add_sites, day, hold, move, seen, stock


@pytest.fixture(autouse=True)
def _stock_in_two_sites(_stockroom_that_stays_consistent):
    add_sites()
    ledger.save_location("O-10", {"parent": "OSAKA"}, SYSTEM, create=True)
    move("receive", 6, "O-10", lot="SOON", expires_on=day(3))
    move("receive", 9, "O-2", lot="LATE", expires_on=day(30))
    move("receive", 5, "O-1", sku="MILK")
    move("receive", 20, "T-1", lot="FIRST", expires_on=day(1))


def order(reference="SO-1", action="reserve", **options):
    lines = [HoldLine("BOLT", 10), HoldLine("MILK", 5)]
    return ledger.hold(action, lines, SYSTEM, reference=reference, **options)


def fulfil(order, **options):
    return ledger.apply([], SYSTEM, fulfil=order, **options)


def test_a_pick_list_is_in_walking_order_and_is_what_fulfil_takes():
    order(party="Hotel Nara")
    listed = ledger.pick("so-1", location="OSAKA")
    rows = [(each.location.code, each.lot, each.quantity) for each in listed.picks]
    assert (rows, listed.short) == ([("O-1", "", 5), ("O-2", "LATE", 4), ("O-10", "SOON", 6)], [])
    assert [each.hold.quantity for each in listed.picks] == [5, 10, 10]
    shipped = fulfil("so-1", location="OSAKA")
    assert {(m.location.code, m.lot, -m.quantity) for m in shipped.movements} == set(rows)
    assert (shipped.change.reference, shipped.change.party) == ("SO-1", "Hotel Nara")
    assert (shipped.warnings, {each.status for each in shipped.holds}) == ([], {"fulfilled"})
    with pytest.raises(LedgerError, match="SO-1 is already fulfilled"):
        fulfil("SO-1")


def test_movements_are_found_by_their_own_reference_and_their_orders():
    order()
    shipped = fulfil("SO-1", reference="DN-9")
    assert shipped.warnings == [
        "This order is picked at several sites. Give a location to use only one."
    ]
    for reference in ("so-1", "DN-9"):
        assert set(Movement.objects.filter(of_reference(reference))) == set(shipped.movements)


def test_fulfilling_a_purchase_order_receives_the_rest_where_it_is_expected():
    [bolts, _milk] = order("PO-311", "expect", location="T-1", party="Acme").holds
    part = move("receive", 4, lot="N", hold_id=bolts.pk, reference="PO-311")
    assert (part.warnings, part.notes) == ([], ["6 of BOLT remains on PO-311."])
    rest = fulfil("PO-311")
    assert (rest.repeats, rest.change.party, seen("on_order")) == ([], "Acme", (0,))
    assert stock("MILK") == {"O-1": 5, "T-1": 5}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"fulfil": "SO-2"}, r"No open hold has the reference “SO-2”. Open: SO-1"),
        ({"fulfil": " "}, "No open hold"),
        ({"fulfil": "SO-1", "location": "TOKYO"}, "no line for TOKYO. Its lines are for: OSAKA"),
        ({"fulfil": "SO-1", "location": "O-2"}, "10 of BOLT asked for, but O-2 has 9"),
        ({"fulfil": "SO-1", "party": "x" * 201}, "at most 200 characters"),
        ({"fulfil": "SO-1", "lines": [ledger.Line("issue", "BOLT", 1)]}, "not both"),
    ],
)
def test_an_order_that_cannot_be_fulfilled_changes_nothing(options, said):
    order(location="OSAKA")
    hold("expect", 1)
    before = stock(), stock("MILK")
    with pytest.raises(LedgerError, match=said):
        ledger.apply(**{"lines": [], **options}, actor=SYSTEM)
    assert (stock(), stock("MILK")) == before


def test_a_backorder_waits_behind_earlier_reservations():
    first = hold("reserve", 4, sku="MILK", reference="SO-1")
    with pytest.raises(LedgerError, match="make it a backorder"):
        hold("reserve", 3, sku="MILK")
    held = ledger.hold("reserve", [HoldLine("MILK", 3)], SYSTEM, reference="SO-2", backorder=True)
    assert ([each.quantity for each in held.short], seen("available", sku="MILK")) == ([2], (-2,))
    assert [each.quantity for each in ledger.pick("SO-2").short] == [2]
    with pytest.raises(LedgerError, match=rf"Only 1 of MILK .* hold {first.pk} "):
        fulfil("SO-2")
    move("receive", 2, sku="MILK")
    fulfil("SO-2")
    fulfil("SO-1")
    assert stock("MILK") == {}


def test_an_expected_line_has_a_cost_and_an_update_sets_details():
    ledger.save_item("BOLT", {"unit_cost": 324})
    lines = [HoldLine("BOLT", 5, unit_cost=32400)]
    assert "far from" in ledger.hold("expect", lines, SYSTEM, reference="PO-1").warnings[0]
    with pytest.raises(LedgerError, match="Only an expected delivery has a purchase cost"):
        ledger.hold("reserve", lines, SYSTEM)
    ledger.hold("update", [HoldLine("BOLT", unit_cost="324.5")], SYSTEM, reference="PO-1")
    ledger.hold("update", [], SYSTEM, reference="PO-1", party="Ａcme", location="T-1")
    fields = "unit_cost", "party_key", "location__code"
    assert Hold.objects.values_list(*fields).get() == (324.5, "acme", "T-1")


def test_a_reservation_moves_only_to_where_there_is_stock_for_it():
    hold("reserve", 18, reference="SO-1", location="TOKYO")
    with pytest.raises(LedgerError, match="Only 15 of BOLT"):
        ledger.hold("update", [], SYSTEM, reference="SO-1", location="OSAKA")
    assert Hold.objects.get().location.code == "TOKYO"
