"""Two months of trade, played through the ledger and ending yesterday."""

import random
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from config.demo.catalog import Product
from inventory import ledger
from inventory.ledger import Actor, HoldLine, Line
from inventory.models import Via

DAYS = 65
# Nobody has bought these since the opening count.
IDLE = {"SAF-500", "TOL-WRN"}
# These end below their reorder points; the last two are then put on order.
RUNNING_LOW = ("GLV-100", "BOX-060", "CBL-C10", "004218", "COF-BLD", "TPE-050", "LED-E26")
# In the shop: SKU, quantity, and days until the lot expires.
SHORT_DATED = (("SNK-SEN", 7, -3), ("DRK-TEA", 18, 6), ("SNK-SLT", 5, 15), ("ADH-EPX", 3, 27))
CUSTOMERS = ("青葉工務店", "Northside Repairs", "みどり商会")


def assistant_of(user: User) -> Actor:
    return Actor(user, via=Via.MCP, client="Demo assistant", connection="demo-assistant")


class History:
    def __init__(self, products: list[Product], *, clerk: User, manager: User) -> None:
        self.products = {product.item.sku: product for product in products}
        self.clerk = Actor(clerk, via=Via.ADMIN)
        self.manager = Actor(manager, via=Via.ADMIN)
        self.till = Actor(clerk, via=Via.REST, client="Till", connection="demo-till")
        self.assistant = assistant_of(clerk)
        self.random = random.Random(1)
        self.today = timezone.localdate()
        self.shelved: dict[str, Decimal] = defaultdict(Decimal)

    def play(self) -> None:
        opening = [self._receipt(p, DAYS, p.reorder_quantity) for p in self.products.values()]
        self._post(opening, self.manager, DAYS, 8, reason="Opening stock")
        for ago in range(DAYS - 1, 1, -1):
            if self._day(ago).weekday() != 6:
                self._take_deliveries(ago)
                self._sell(ago)
            self._incidents(ago)
        self._run_low()
        self._place_holds()

    def _take_deliveries(self, ago: int) -> None:
        by_supplier = defaultdict(list)
        for sku, product in self.products.items():
            if self.shelved[sku] <= product.reorder_point * Decimal("1.5"):
                line = self._receipt(product, ago, product.reorder_quantity)
                by_supplier[product.item.supplier].append(line)
        for number, (supplier, lines) in enumerate(by_supplier.items(), 1):
            reference = f"DN-{self._day(ago):%m%d}-{number}"
            actor = self.assistant if ago % 3 == 0 else self.clerk
            self._post(lines, actor, ago, 9, party=supplier, reference=reference)

    def _sell(self, ago: int) -> None:
        selling = [product for sku, product in self.products.items() if sku not in IDLE]
        lines = []
        for product in self.random.sample(selling, self.random.randint(4, 9)):
            # At most half the reorder point, so that a sale never finds the shelf empty.
            step = Decimal("0.25") if product.item.unit == "kg" else Decimal(1)
            steps = self.random.randint(1, int(product.reorder_point / 2 / step))
            lines.append(self._issue(product, steps * step))
        actor = self.random.choice([self.till, self.till, self.clerk, self.assistant])
        self._post(lines, actor, ago, 14, reference=f"Order {1040 - ago}", party=CUSTOMERS[ago % 3])

    def _incidents(self, ago: int) -> None:
        if ago == 40:
            lines = [
                Line("receive", sku, Decimal(n), "SHOP", lot=f"S{n:03}", expires_on=self._day(-due))
                for sku, n, due in SHORT_DATED
            ]
            self._post(lines, self.clerk, ago, 16, reason="店頭補充")
        elif ago == 21:
            line = Line("transfer", "GLV-210", Decimal(2), "A-1", to_location="SHOP")
            self.shelved["GLV-210"] -= 2
            self._post([line], self.assistant, ago, 16, reason="Shop display")
        elif ago == 12:
            line = self._issue(self.products["SAF-310"], Decimal(2), "discard")
            self._post([line], self.clerk, ago, 16, reason="Cracked in the box")
        elif ago == 8:
            line = Line("return_in", "EXT-305", Decimal(1), "RETURNS")
            self._post([line], self.clerk, ago, 16, reason="お客様返品", reference="Order 1019")
        elif ago == 5:
            self.shelved["004217"] -= 6
            line = Line("count", "004217", self.shelved["004217"], "B-1")
            self._post([line], self.manager, ago, 17, reason="Cycle count")

    def _run_low(self) -> None:
        low = [self.products[sku] for sku in RUNNING_LOW]
        lines = [self._issue(p, self.shelved[p.item.sku] - p.reorder_point * 3 // 4) for p in low]
        self._post(lines, self.assistant, 1, 11, reason="Site order", reference="Order 1039")

    def _place_holds(self) -> None:
        for action, reference, party, due_in, quantities in (
            ("reserve", "Order 1040", CUSTOMERS[0], -2, {"TOL-TAP": 1}),
            ("reserve", "Order 1041", CUSTOMERS[1], 3, {"SAF-420": 10, "DRK-H2O": 12}),
            ("expect", "PO-311", "ひばり包装", 2, {"TPE-050": 120}),
            ("expect", "PO-312", "つばめ電材", 6, {"LED-E26": 48}),
        ):
            lines = [HoldLine(sku, Decimal(quantity)) for sku, quantity in quantities.items()]
            due_on = self._day(-due_in)
            ledger.hold(action, lines, self.clerk, reference=reference, party=party, due_on=due_on)

    def _receipt(self, product: Product, ago: int, quantity: Decimal) -> Line:
        self.shelved[product.item.sku] += quantity
        if not product.shelf_life_days:
            return Line("receive", product.item, quantity, product.location)
        lot, expiry = f"L{self._day(ago):%y%m%d}", self._day(ago - product.shelf_life_days)
        return Line("receive", product.item, quantity, product.location, lot=lot, expires_on=expiry)

    def _issue(self, product: Product, quantity: Decimal, action: str = "issue") -> Line:
        self.shelved[product.item.sku] -= quantity
        return Line(action, product.item, quantity, product.location)

    def _post(
        self,
        lines: list[Line],
        actor: Actor,
        ago: int,
        hour: int,
        **details: Any,
    ) -> None:
        at = timezone.make_aware(datetime.combine(self._day(ago), time(hour, ago * 7 % 60)))
        ledger.apply(lines, actor, at=at, **details)

    def _day(self, ago: int) -> date:
        return self.today - timedelta(days=ago)
