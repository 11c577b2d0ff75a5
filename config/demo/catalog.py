import csv
from decimal import Decimal
from importlib.resources import files

from inventory import ledger
from inventory.models import Item, Location

SITES = {"TOKYO": "東京本店", "OSAKA": "大阪倉庫"}
BINS = {
    "TOKYO": {
        "A-1": "Safety shelf",
        "A-2": "Packing shelf",
        "A-3": "Electrical shelf",
        "B-1": "Fastener bins",
        "B-2": "Tool wall",
        "B-3": "Chemicals cabinet",
        "C-1": "食品棚",
        "SHOP": "Shop floor",
        "RETURNS": "返品・検品待ち",
    },
    "OSAKA": {"O-1": "Picking rack", "O-2": "Pallet bay"},
}
_TEXT = ("name", "category", "unit", "supplier")
_FIGURES = ("pack_size", "unit_cost", "reorder_point", "reorder_quantity")


class Product:
    """An item, with where the shop keeps it and how long it keeps."""

    def __init__(self, item: Item, row: dict[str, str]) -> None:
        self.item = item
        self.location = row["location"]
        self.shelf_life_days = int(row["shelf_life_days"] or 0)
        self.reorder_point = Decimal(row["reorder_point"])
        self.reorder_quantity = Decimal(row["reorder_quantity"])


def create_catalog() -> list[Product]:
    for site, bins in BINS.items():
        parent = Location.objects.create(code=site, name=SITES[site])
        for code, name in bins.items():
            Location.objects.create(code=code, name=name, parent=parent, sellable=code != "RETURNS")
    rows = csv.DictReader((files(__package__) / "items.csv").read_text("utf-8").splitlines())
    return [Product(_create_item(row, number), row) for number, row in enumerate(rows, 1)]


def _create_item(row: dict[str, str], number: int) -> Item:
    values = {field: row[field] for field in _TEXT}
    figures = {field: Decimal(row[field]) for field in _FIGURES if row[field]}
    return ledger.save_item(
        row["sku"],
        {**values, **figures},
        create=True,
        add_aliases=row["aliases"].split(";"),
        add_barcodes=[_barcode(number)],
    ).item


def _barcode(number: int) -> str:
    """An EAN-13 from the range kept for use inside a shop, so it names no real product."""
    digits = f"20{number:010}"
    total = sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(digits))
    return f"{digits}{-total % 10}"
