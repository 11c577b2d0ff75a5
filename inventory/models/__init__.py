"""The stock model. Read it freely; change stock only through `inventory.ledger`."""

from inventory.models.catalog import Alias, Barcode, Item, Location, lookup_key
from inventory.models.history import Action, Change, Movement, Via
from inventory.models.quantity import (
    MAX_QUANTITY,
    ExactSum,
    QuantityField,
    format_quantity,
    to_quantity,
)
from inventory.models.stock import Balance, Hold

__all__ = [
    "MAX_QUANTITY",
    "Action",
    "Alias",
    "Balance",
    "Barcode",
    "Change",
    "ExactSum",
    "Hold",
    "Item",
    "Location",
    "Movement",
    "QuantityField",
    "Via",
    "format_quantity",
    "lookup_key",
    "to_quantity",
]
