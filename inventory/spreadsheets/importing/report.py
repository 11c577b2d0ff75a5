"""A plan in the words that the command prints and the admin shows."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _

from inventory.spreadsheets.cells.packs import join_packs
from inventory.spreadsheets.importing.locations import PlannedLocation
from inventory.spreadsheets.importing.merge import as_text
from inventory.spreadsheets.importing.plan import Plan
from inventory.spreadsheets.importing.stored import pack_list
from inventory.spreadsheets.problems import Column
from inventory.spreadsheets.reading.fields import ITEM_FIELDS

MAX_LISTED = 200
_OTHER_FIELDS = (*(name for name in ITEM_FIELDS if name != "name"), "packs")


@dataclass
class Report:
    """Plain data, so that it can be stored as JSON. Each list stops at `MAX_LISTED` rows."""

    rows: int
    columns: list[tuple[str, str]]  # Their header, our field.
    ignored: list[str]
    notes: list[str]
    totals: dict[str, int]  # The full length of each of the next four lists.
    new_locations: list[str]
    new_items: list[tuple[str, str, str]]  # SKU, name, the other values.
    edits: list[tuple[str, str, str, str]]  # SKU, field, old, new.
    recounts: list[tuple[str, ...]]  # SKU, location, lot, before, after, difference, expiry.
    # Differs if anything about the plan does, a balance's starting figure included.
    digest: str
    at: str
    change_id: int | None = None
    # Each of these has a default, so that a report that an older release stored still loads.
    all_columns: list[Column] = field(default_factory=list)
    expected: list[tuple[str, str]] = field(default_factory=list)  # SKU, quantity.
    # Before and after, of the file's items. There is no value for a user who may not see costs.
    total_quantity: tuple[str, str] | None = None
    total_value: tuple[str, str] | None = None
    # Of a delivery: SKU, location, lot, quantity, unit cost, expiry.
    receipts: list[tuple[str, ...]] = field(default_factory=list)

    @property
    def lacks_quantities(self) -> bool:
        """True if the file is about items, and none of its columns is read as a quantity."""
        fields = {name for _header, name in self.columns}
        return "sku" in fields and "quantity" not in fields

    @property
    def changes_nothing(self) -> bool:
        return not any(self.totals.values())


def describe(plan: Plan) -> Report:
    sheet = plan.sheet
    values = (_text(round(plan.before.value, 2)), _text(round(plan.after.value, 2)))
    return Report(
        rows=sheet.rows,
        columns=[(header, name) for name, header in sheet.headers.items()],
        ignored=sheet.ignored,
        notes=[*sheet.notes, *_cautions(plan)],
        totals={
            "new_locations": len(plan.new_locations),
            "new_items": len(plan.new_items),
            "edits": sum(1 for _edit in _edits(plan)),
            "recounts": len(plan.recounts),
            **({"expected": len(plan.expected)} if plan.expected else {}),
        },
        new_locations=list(map(_new_location, plan.new_locations[:MAX_LISTED])),
        new_items=list(islice(_new_items(plan), MAX_LISTED)),
        edits=list(islice(_edits(plan), MAX_LISTED)),
        recounts=list(islice(_recounts(plan), MAX_LISTED)),
        digest=_digest(plan),
        at=plan.at.isoformat(),
        all_columns=sheet.columns,
        expected=[
            (sheet.items[key].sku, _text(quantity))
            for key, quantity in islice(plan.expected.items(), MAX_LISTED)
        ],
        total_quantity=(_text(plan.before.quantity), _text(plan.after.quantity)),
        total_value=values if plan.scope.sees_cost else None,
    )


def _new_location(location: PlannedLocation) -> str:
    remarks = [_("in %s") % location.parent.code] if location.parent else []
    remarks += [] if location.sellable else [_("not sellable")]
    return f"{location.code} ({', '.join(remarks)})" if remarks else location.code


def _new_items(plan: Plan) -> Iterator[tuple[str, str, str]]:
    for item in plan.new_items.values():
        values = [(name, item.values[name]) for name in _OTHER_FIELDS if name in item.values]
        for name, labels in (("barcode", item.barcodes), ("aliases", item.aliases)):
            values += [(name, text) for text, _row in labels.values()]
        yield item.sku, item.values["name"], ", ".join(f"{n}: {_text(v)}" for n, v in values)


def _edits(plan: Plan) -> Iterator[tuple[str, str, str, str]]:
    for edit in plan.edits:
        for name, (old, new) in edit.values.items():
            yield edit.sku, name, _text(old), _text(new)
        for name, labels in (("barcode", edit.barcodes), ("aliases", edit.aliases)):
            if labels:
                yield edit.sku, name, "", "+ " + "; ".join(labels.values())
    for change in plan.location_changes:
        yield change.location.code, f"location_{change.field}", _text(change.old), _text(change.new)


def _recounts(plan: Plan) -> Iterator[tuple[str, ...]]:
    for count in plan.recounts:
        expiry = _text(count.new_expiry)
        if count.old_expiry and count.old_expiry != count.new_expiry:
            expiry = f"{count.old_expiry} → {expiry}"
        difference = count.after - count.before
        yield (
            plan.sheet.items[count.sku_key].sku,
            count.location.code,
            count.lot,
            _text(count.before),
            _text(count.after),
            ("+" if difference > 0 else "") + _text(difference),
            expiry,
        )


def _cautions(plan: Plan) -> list[str]:
    messages = {
        "beside_lots": _(
            "Quantities that come on top of stock in the same place, since the file and the stock"
            " do not both have a lot: %s."
        ),
        "counted_later": _(
            "Balances that were counted again later, and so stay as they are today: %s."
        ),
        "below_reserved": _("Items that end up with less stock than is reserved: %s."),
        "overwritten": _("Values that someone changed after the export and are overwritten: %s."),
        "kept": _("Values that someone changed after the export, and that stay as they are: %s."),
        "deleted": _("Items that someone deleted after the export, and that stay deleted: %s."),
        "before_history": _(
            "This export is older than the history of item edits, so a difference may be someone"
            " else's edit. Check the changed values. Items: %s."
        ),
        "more_on_order": _(
            "Items that already have more on order than the file says, and keep their orders: %s."
        ),
        "unit_changed": _("Items in stock whose unit changes (nothing is converted): %s."),
    }
    return [message % plan.cautions[key] for key, message in messages.items() if plan.cautions[key]]


def _digest(plan: Plan) -> str:
    digest = hashlib.sha256()
    for things in (
        (location.key for location in plan.new_locations),
        plan.new_items,
        plan.edits,
        (
            f"{c.sku_key!r} {c.location.key!r} {c.lot!r} {c.before} {c.old_expiry}"
            for c in plan.recounts
        ),
    ):
        digest.update(b"\x00")
        for thing in things:
            digest.update(ascii(thing).encode())
    for change in plan.location_changes:
        digest.update(ascii((change.location.code, change.field, change.old, change.new)).encode())
    for delivery in plan.expected.items():
        digest.update(ascii(delivery).encode())
    return digest.hexdigest()


def _text(value: Any) -> str:
    return join_packs(pack_list(value)) if isinstance(value, list) else as_text(value)
