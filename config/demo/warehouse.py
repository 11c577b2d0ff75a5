"""The last three weeks of the Osaka warehouse: packs, orders, a repack, returns and a recall."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from config.demo.history import assistant_of
from inventory import ledger
from inventory.ledger import Actor, HoldLine, Line

SUPPLIER, CAFE, HOTEL = "こまどり食品", "喫茶ひなた", "Hotel Minato"
TEA, WATER, CRACKERS, GIFT = "DRK-TEA", "DRK-H2O", "SNK-SEN", "GFT-001"
RECALLED = "K-2207"


class Warehouse:
    def __init__(self, *, clerk: User, manager: User) -> None:
        self.clerk, self.manager = Actor(clerk), Actor(manager)
        self.assistant = assistant_of(manager)

    def play(self) -> None:
        self._describe_items()
        self._stock_up()
        self._trade()
        self._place_orders()
        reason = "The supplier recalls this lot"
        self._post([Line("block", CRACKERS, lot=RECALLED)], 1, reason=reason)
        ledger.save_item(WATER, {"unit_cost": 78}, actor=self.assistant, reason="New price list")

    def _describe_items(self) -> None:
        tea_packs = [
            {"name": "ケース", "size": 24, "barcode": "12000000000326"},
            {"name": "ボール", "size": 6},
        ]
        for sku, values in {
            TEA: {"packs": tea_packs, "lead_days": 3, "min_order": 48},
            WATER: {"packs": [{"name": "case", "size": 6}], "lead_days": 3},
        }.items():
            ledger.save_item(sku, values, actor=self.manager)
        gift = {"name": "お茶とせんべいの詰め合わせ", "category": "Food and drink", "unit": "箱"}
        ledger.save_item(GIFT, gift | {"unit_cost": 452}, create=True, add_aliases=["gift set"])

    def _stock_up(self) -> None:
        lines = [
            Line("receive", TEA, 3, "O-1", lot="K-2201", expires_on=_day(-60), unit="ケース"),
            Line("receive", TEA, 9, "O-2", lot="K-2204", expires_on=_day(-200), unit="ケース"),
            Line("receive", WATER, 20, "O-2", lot="K-2205", expires_on=_day(-400), unit="case"),
            Line("receive", CRACKERS, 60, "O-1", lot=RECALLED, expires_on=_day(-120)),
        ]
        self._post(lines, 20, reference="DN-OSK-1", party=SUPPLIER)

    def _trade(self) -> None:
        self._hold("reserve", "SO-501", CAFE, -15, [HoldLine(TEA, 24), HoldLine(CRACKERS, 24)])
        self._post([], 15, fulfil="SO-501")
        repack = [
            Line("consume", TEA, 12, "O-1"),
            Line("consume", CRACKERS, 12, "O-1"),
            Line("produce", GIFT, 6, "O-1", lot="G-01"),
        ]
        self._post(repack, 11, reason="Gift sets")
        self._post([Line("issue", GIFT, 2, "O-1")], 9, reference="SO-502", party=HOTEL)
        returned = Line("return_in", TEA, 4, "O-1")
        self._post([returned], 6, reference="SO-501", party=CAFE, reason="Ordered too many")
        dented = Line("return_out", WATER, 6, "O-2")
        self._post([dented], 4, reference="DN-OSK-1", party=SUPPLIER, reason="Dented bottles")

    def _place_orders(self) -> None:
        # The tea is in two bins, so this pick list spans them.
        self._hold("reserve", "SO-503", HOTEL, 1, [HoldLine(TEA, 96), HoldLine(WATER, 18)])
        self._hold("reserve", "SO-504", CAFE, 9, [HoldLine(GIFT, 10)], backorder=True)
        self._hold("expect", "PO-313", SUPPLIER, -3, [HoldLine(WATER, 60, unit_cost=Decimal(72))])
        part = Line("receive", WATER, 36, "O-2", lot="K-2219", expires_on=_day(-500))
        hold = ledger.find_item(WATER).holds.get(reference="PO-313")
        # The delivery note reached the office late, and the invoice had another price.
        received = [replace(part, hold_id=hold.pk)]
        change = ledger.apply(
            received, self.clerk, reference="DN-OSK-2", occurred_on=_day(3)
        ).change
        invoiced = Line("reprice", WATER, change_id=change.pk, unit_cost=Decimal(73))
        ledger.apply([invoiced], self.manager, reason="As invoiced")

    def _hold(
        self, action: str, reference: str, party: str, due_in: int, lines: Any, **options: Any
    ) -> None:
        order: dict[str, Any] = {"reference": reference, "party": party, "due_on": _day(-due_in)}
        ledger.hold(action, lines, self.manager, location="OSAKA", **order, **options)

    def _post(self, lines: list[Line], ago: int, **options: Any) -> None:
        at = timezone.make_aware(datetime.combine(_day(ago), time(10, 30)))
        ledger.apply(lines, self.clerk, at=at, **options)


def _day(ago: int) -> date:
    return timezone.localdate() - timedelta(days=ago)
