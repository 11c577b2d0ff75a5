"""Creating and editing items."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from inventory.ledger.errors import Problem, Problems, fill, listing, refusal
from inventory.ledger.names import find_item
from inventory.ledger.storage.locks import lock_catalogue, lock_items
from inventory.limits import MOST_LABELS
from inventory.models import Alias, Barcode, Item, lookup_key

ITEM_FIELDS = (
    "sku",
    "name",
    "category",
    "notes",
    "unit",
    "pack_size",
    "supplier",
    "unit_cost",
    "reorder_point",
    "reorder_quantity",
    "esa_url",
    "active",
)
_LABELS: dict[str, Any] = {"barcodes": Barcode, "aliases": Alias}


@dataclass(frozen=True)
class Saved:
    item: Item
    created: bool
    changes: dict[str, tuple[Any, Any]]  # Old and new, of the fields that differ.
    warnings: list[str]


@transaction.atomic
def save_item(
    sku: str | Item,
    values: Mapping[str, Any],
    *,
    create: bool = False,
    add_barcodes: Iterable[str] = (),
    remove_barcodes: Iterable[str] = (),
    add_aliases: Iterable[str] = (),
    remove_aliases: Iterable[str] = (),
) -> Saved:
    """Set `values`: any of `ITEM_FIELDS`, and whole lists of `barcodes` and `aliases`."""
    if unknown := values.keys() - {*ITEM_FIELDS, *_LABELS}:
        raise TypeError(f"An item has no {listing(unknown)}.")
    lock_catalogue()
    if create:
        item = Item(sku=(sku if isinstance(sku, str) else sku.sku).strip())
        old: dict[str, Any] = {"barcodes": [], "aliases": []}
    else:
        [item] = lock_items([find_item(sku).pk]).values()
        old = {**_fields(item), "barcodes": item.barcode_list, "aliases": item.alias_list}
    for name in values.keys() - _LABELS.keys():
        setattr(item, name, values[name])

    problems = Problems()
    try:
        item.clean_fields(exclude=[*Item.DERIVED, "needs_reorder"])
    except ValidationError as error:
        problems += [Problem(m, name) for name, texts in error.message_dict.items() for m in texts]
    for name in ("name", "unit"):
        if values.get(name) and not lookup_key(values[name]):
            problems.append(Problem(_("Use at least one visible character."), name))
    new = _fields(item)
    edits = {"barcodes": (add_barcodes, remove_barcodes), "aliases": (add_aliases, remove_aliases)}
    for name, (add, remove) in edits.items():
        new[name] = old[name]
        with problems.collect():
            new[name] = _edit_labels(name, values.get(name, old[name]), add, remove)
    with problems.collect():
        _check_codes(item, item.sku, new["barcodes"])
    problems.raise_any()

    changes = {
        name: (old.get(name), value)
        for name, value in new.items()
        if value != old.get(name) and not (create and value == "")
    }
    if changes:
        _write(item, old, new)
    item.refresh_from_db()
    return Saved(item, create, changes, _warnings(item, changes))


def _check_codes(item: Item | None, sku: str, barcodes: Iterable[str]) -> None:
    """Refuse a SKU or barcode that already leads to an item other than `item`."""
    codes = {lookup_key(code): ("barcodes", code) for code in barcodes}
    codes[lookup_key(sku)] = ("sku", sku)
    problems = Problems()
    if sku and (not lookup_key(sku) or not sku.replace("\u3000", " ").isprintable()):
        problems.append(Problem(_("Use visible characters on one line."), "sku"))
    own = item.pk if item and item.pk else 0
    for other in Item.objects.filter(sku_key__in=codes).exclude(pk=own):
        field, code = codes[other.sku_key]
        message = _("%(code)s is already the SKU of “%(name)s”.")
        problems.append(Problem(fill(message, code=code, name=other.name), field))
    for taken in Barcode.objects.filter(key__in=codes).exclude(item=own).select_related("item"):
        field, code = codes[taken.key]
        message = _("%(code)s is already a barcode of %(sku)s.")
        problems.append(Problem(fill(message, code=code, sku=taken.item.sku), field))
    problems.raise_any()


def _fields(item: Item) -> dict[str, Any]:
    return {name: getattr(item, name) for name in ITEM_FIELDS}


def _edit_labels(
    name: str, texts: Iterable[str], add: Iterable[str], remove: Iterable[str]
) -> list[str]:
    by_key = {lookup_key(text): text for text in texts}
    for text in remove:
        if by_key.pop(lookup_key(text), None) is None:
            message = _("“%(text)s” is not there to remove. There are: %(choices)s.")
            raise refusal(name, message, text=text, choices=listing(by_key.values()) or _("none"))
    for text in add:
        by_key.setdefault(lookup_key(text), text.strip())
    by_key.pop("", None)
    longest = _LABELS[name]._meta.get_field("text").max_length
    if len(by_key) > MOST_LABELS or any(len(text) > longest for text in by_key.values()):
        message = _("Give at most %(most)s, each of at most %(length)s characters.")
        raise refusal(name, message, most=MOST_LABELS, length=longest)
    return list(by_key.values())


def _write(item: Item, old: dict[str, Any], new: dict[str, Any]) -> None:
    edited = [name for name in _LABELS if old[name] != new[name]]
    if item.pk is None:
        item.save()
        if not edited:
            return
    for name in edited:
        model = _LABELS[name]
        model.objects.filter(item=item).delete()
        model.objects.bulk_create(model(item=item, text=t, key=lookup_key(t)) for t in new[name])
    item.save()


def _warnings(item: Item, changes: dict[str, tuple[Any, Any]]) -> list[str]:
    warnings = []
    if "unit" in changes and item.on_hand:
        message = _("The %(quantity)s on hand is not converted to the new unit. Count it again.")
        warnings.append(fill(message, quantity=item.on_hand))
    namesakes = Item.objects.filter(name_key=item.name_key).exclude(pk=item.pk)
    if "name" in changes and (other := namesakes.order_by("name_key").first()):
        warnings.append(fill(_("%(sku)s has the same name."), sku=other.sku))
    return warnings
