"""The costing methods. Each says what one item's stock is worth as goods come and go."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

from inventory.costing.rounding import share

_PRICES_KEPT = 5  # So that undoing the latest purchases brings an earlier price back.


class Layer(NamedTuple):
    """Goods that came or went in one movement."""

    movement: int
    quantity: int
    value: int

    def worth(self, quantity: int) -> int:
        return share(self.value, quantity, self.quantity)


@dataclass(slots=True)
class Pool:
    """One item's stock, at every location. As it stands, this is the moving average."""

    #: The figure of a flow that takes any change of value which no movement accounts for.
    REMAINDER: ClassVar[str] = "revalued"

    quantity: int = 0
    value: int = 0
    standard: int | None = None
    #: Whether some of the stock came in at a cost that is not known, and so at nothing.
    uncosted: bool = False
    purchases: list[Layer] = field(default_factory=list)
    last_issue: Layer | None = None
    layers: list[Layer] = field(default_factory=list)

    @property
    def known(self) -> bool:
        return bool(self.value) or not self.uncosted

    def copy(self) -> Self:
        return replace(self, purchases=list(self.purchases), layers=list(self.layers))

    def current(self, quantity: int) -> int | None:
        """What so much is worth at the current cost."""
        if self.quantity > 0:
            return share(self.value, quantity, self.quantity) if self.known else None
        return self.purchases[-1].worth(quantity) if self.purchases else self.at_standard(quantity)

    def at_standard(self, quantity: int) -> int | None:
        return None if self.standard is None else quantity * self.standard

    def set_standard(self, cost: int | None) -> None:
        self.standard = cost
        if cost is not None and not self.known:
            quantity, self.quantity, self.uncosted, self.layers = self.quantity, 0, False, []
            self.put(0, quantity, quantity * cost)

    def buy(self, movement: int, quantity: int, value: int | None) -> None:
        if value is not None:
            self.purchases = [*self.purchases, Layer(movement, quantity, value)][-_PRICES_KEPT:]
        self.put(movement, quantity, value)

    def put(self, movement: int, quantity: int, value: int | None, *, back: bool = False) -> None:
        """With `back`, these are goods that had left."""
        self.quantity += quantity
        # History that was loaded out of order can dip below zero. What fills the dip is gone.
        if (kept := min(quantity, self.quantity)) > 0:
            self.uncosted |= value is None
            self._add(Layer(movement, kept, share(value or 0, kept, quantity)), back)
        self._settle()

    def take(self, quantity: int) -> int | None:
        """Take goods out at this method's cost, and give their value."""
        value = self.current(quantity)
        self.withdraw(0, quantity, value)
        return value

    def withdraw(self, receipt: int, quantity: int, value: int | None) -> None:
        """Take out goods that came with `receipt`, and leave at this value."""
        self.quantity -= quantity
        self.value = max(self.value - (value or 0), 0)
        self._settle()

    def forget_purchase(self, receipt: int) -> None:
        self.purchases = [each for each in self.purchases if each.movement != receipt]

    def reprice(self, receipt: int, quantity: int, difference: int, kept: int) -> None:
        """A receipt cost this much more. The stock takes the share of it that is still there.

        `kept` is how much of its quantity has not gone back to the supplier.
        """
        self.purchases = [
            each._replace(value=each.value + difference) if each.movement == receipt else each
            for each in self.purchases
        ]
        if kept:
            self._correct(receipt, kept, share(difference, kept, quantity))
        self._settle()

    def _add(self, layer: Layer, back: bool) -> None:
        self.value += layer.value

    def _correct(self, receipt: int, quantity: int, difference: int) -> None:
        there = max(min(self.quantity, quantity), 0)
        self.value = max(self.value + share(difference, there, quantity), 0)

    def _settle(self) -> None:
        if self.quantity <= 0:
            self.value, self.uncosted, self.layers = 0, False, []


class Standard(Pool):
    """Stock is worth the item's own cost, whatever was paid."""

    def current(self, quantity: int) -> int | None:
        return self.at_standard(quantity)

    def set_standard(self, cost: int | None) -> None:
        self.standard = cost
        self._settle()

    def _settle(self) -> None:
        self.value = max(self.quantity, 0) * (self.standard or 0)
        self.uncosted = self.quantity > 0 and self.standard is None


class LastPurchase(Pool):
    """Stock is worth the latest price paid, and the cost of what was issued is the remainder."""

    REMAINDER = "issued"

    def current(self, quantity: int) -> int | None:
        return self.purchases[-1].worth(quantity) if self.purchases else super().current(quantity)

    def _settle(self) -> None:
        super()._settle()
        if self.purchases and self.quantity > 0:
            self.value, self.uncosted = self.purchases[-1].worth(self.quantity), False


class Fifo(Pool):
    """The oldest goods leave first, so stock is worth what the newest cost."""

    def current(self, quantity: int) -> int | None:
        if self.layers and self.layers[-1].value:
            return self.layers[-1].worth(quantity)
        return super().current(quantity)

    def take(self, quantity: int) -> int | None:
        if quantity > self.quantity:
            return super().take(quantity)
        uncosted, before = self.uncosted, self.value
        self.withdraw(0, quantity, None)
        return before - self.value or (None if uncosted else 0)

    def withdraw(self, receipt: int, quantity: int, value: int | None) -> None:
        self.quantity -= quantity
        index = self._find(receipt) or 0
        while quantity and self.layers:
            layer = self.layers[index]
            part = min(quantity, layer.quantity)
            worth = layer.worth(part)
            if part == layer.quantity:
                del self.layers[index]
            else:
                self.layers[index] = Layer(
                    layer.movement, layer.quantity - part, layer.value - worth
                )
            self.value -= worth
            quantity, index = quantity - part, 0
        self._settle()

    def _add(self, layer: Layer, back: bool) -> None:
        self.value += layer.value
        self.layers.insert(0 if back else len(self.layers), layer)

    def _correct(self, receipt: int, quantity: int, difference: int) -> None:
        if (index := self._find(receipt)) is not None:
            layer = self.layers[index]
            change = max(share(difference, layer.quantity, quantity), -layer.value)
            self.layers[index] = layer._replace(value=layer.value + change)
            self.value += change

    def _find(self, receipt: int) -> int | None:
        found = (index for index, layer in enumerate(self.layers) if layer.movement == receipt)
        return next(found, None) if receipt else None


METHODS: dict[str, type[Pool]] = {
    "standard": Standard,
    "moving_average": Pool,
    "fifo": Fifo,
    "last_purchase": LastPurchase,
}
