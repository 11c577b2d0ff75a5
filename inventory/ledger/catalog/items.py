"""Creating and editing items, one or many in a change."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max, Min, prefetch_related_objects
from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.chunks import chunks
from inventory.ledger.catalog.codes import (
    CodeRegister,
    clean_barcodes,
    clean_packs,
    is_one_visible_line,
    keep_barcodes,
)
from inventory.ledger.costs import check_may_set_cost, cost_warning
from inventory.ledger.errors import LedgerError, Problem, Problems, fill, listing, refusal
from inventory.ledger.history import Actor, differences, edits_of
from inventory.ledger.names import ItemNames
from inventory.ledger.storage.locks import lock_catalogue, lock_items
from inventory.ledger.storage.sql import update_rows
from inventory.ledger.worth import Worth, measure
from inventory.limits import MOST_LABELS
from inventory.models import Alias, Barcode, Change, Edit, Item, lookup_key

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
    "lead_days",
    "min_order",
)
_LABELS: dict[str, Any] = {"barcodes": Barcode, "aliases": Alias}


@dataclass(frozen=True)
class ItemInput:
    """`values` has any of `ITEM_FIELDS`, and whole lists of `barcodes`, `aliases` and `packs`."""

    sku: str | Item
    values: Mapping[str, Any]
    create: bool = False
    add_barcodes: Iterable[str] = ()
    remove_barcodes: Iterable[str] = ()
    add_aliases: Iterable[str] = ()
    remove_aliases: Iterable[str] = ()
    keep_pack_barcodes: bool = False  # Of the `packs` that are given without one.


@dataclass(frozen=True)
class Saved:
    item: Item
    created: bool
    changes: dict[str, tuple[Any, Any]]  # Old and new, of the fields that differ.
    warnings: list[str]
    change: Change | None = None  # None if nothing differed.
    edits: list[Edit] = field(default_factory=list)
    worth: Worth = field(default_factory=Worth)


@dataclass(frozen=True)
class SavedItems:
    items: list[Saved]
    change: Change | None
    warnings: list[str]
    edits: list[Edit]
    worth: Worth


def save_item(
    sku: str | Item,
    values: Mapping[str, Any],
    *,
    create: bool = False,
    add_barcodes: Iterable[str] = (),
    remove_barcodes: Iterable[str] = (),
    add_aliases: Iterable[str] = (),
    remove_aliases: Iterable[str] = (),
    keep_pack_barcodes: bool = False,
    actor: Actor | None = None,
    reason: str = "",
) -> Saved:
    """Add or edit one item. See `ItemInput` for the `values`."""
    labels = add_barcodes, remove_barcodes, add_aliases, remove_aliases
    given = ItemInput(sku, values, create, *labels, keep_pack_barcodes)
    try:
        [saved] = save_items([given], actor or Actor(None), reason=reason).items
    except LedgerError as error:
        raise type(error)(*(replace(problem, line=None) for problem in error.problems)) from None
    return saved


@transaction.atomic
def save_items(inputs: Sequence[ItemInput], actor: Actor, *, reason: str = "") -> SavedItems:
    """Add or edit several items in one change: all of them, or none."""
    if not inputs:
        raise refusal("items", _("Give at least one item."))
    scope = Scope(actor.user)
    saved = write_items(inputs, scope)
    edits = [edit for each in saved for edit in each.edits]
    change = actor.record(kind=Change.Kind.ITEM, reason=reason, edits=edits) if edits else None
    return SavedItems(
        [replace(each, change=change) for each in saved],
        change,
        list(dict.fromkeys(warning for each in saved for warning in each.warnings)),
        edits,
        sum((each.worth for each in saved), Worth()),
    )


def write_items(inputs: Sequence[ItemInput], scope: Scope, *, clean: bool = True) -> list[Saved]:
    """Save the items, and leave recording their edits to the caller.

    Without `clean`, barcodes are taken as they are, which is how an undo restores them.
    """
    lock_catalogue()
    problems = Problems()
    drafts = _start_drafts(inputs, problems)
    for number, draft in drafts.items():
        with problems.collect(number):
            draft.fill_in(inputs[number], scope, clean)
    register = _check_codes(drafts, problems)
    problems.raise_any()
    _store([draft for draft in drafts.values() if draft.changes])

    ids = [draft.item.pk for draft in drafts.values()]
    stored = Item.objects.in_bulk(ids)
    namesakes = _namesakes([draft.item for draft in drafts.values() if "name" in draft.changes])
    edits = {n: edits_of(d.item, d.changes, created=d.creating) for n, d in drafts.items()}
    worths = {number: measure([], edits[number], stored) for number in drafts}
    scope.refresh_all(stored.values())
    saved = []
    for number, draft in drafts.items():
        item = stored[draft.item.pk]
        warnings = _warnings(item, draft.changes, namesakes, register)
        about = item, draft.creating, draft.changes, warnings
        saved.append(Saved(*about, edits=edits[number], worth=worths[number]))
    return saved


def item_values(item: Item) -> dict[str, Any]:
    """The fields whose changes are recorded."""
    if item.pk is None:
        return _fields(item) | {"barcodes": [], "aliases": []}
    return _fields(item) | {"barcodes": item.barcode_list, "aliases": item.alias_list}


class _Draft:
    """An item with its new values set, before it is stored."""

    def __init__(self, item: Item) -> None:
        self.item, self.creating = item, item.pk is None
        self.new = item_values(item)
        self.old = {"barcodes": [], "aliases": [], "packs": []} if self.creating else dict(self.new)
        self.changes: dict[str, tuple[Any, Any]] = {}

    def fill_in(self, given: ItemInput, scope: Scope, clean: bool) -> None:
        item, values, problems = self.item, given.values, Problems()
        if unknown := values.keys() - self.new.keys():
            raise TypeError(f"An item has no {listing(unknown)}.")
        if "unit_cost" in values and not (self.creating and values["unit_cost"] is None):
            check_may_set_cost(scope)
        for name in values.keys() & ITEM_FIELDS:
            setattr(item, name, values[name])
        self._check_fields(values, problems)
        removed = list(given.remove_barcodes)
        of_packs = [code for code in removed if item.pack_of_barcode(code)]
        with problems.collect():
            packs = clean_packs(item, values.get("packs", item.packs))
            if given.keep_pack_barcodes:
                keep_barcodes(item, packs)
            for pack in packs:
                if lookup_key(pack["barcode"]) in map(lookup_key, of_packs):
                    pack["barcode"] = ""
            item.packs = packs
        self.new |= _fields(item)
        with problems.collect():
            kept, added = values.get("barcodes", self.old["barcodes"]), given.add_barcodes
            if clean:
                known = self.old["barcodes"]
                kept = [
                    c
                    for text in kept
                    for c in ([text] if text in known else clean_barcodes([text]))
                ]
                added = clean_barcodes(added)
            removed = [code for code in removed if code not in of_packs]
            barcodes = _edit_labels("barcodes", kept, added, removed)
            self.new["barcodes"] = [code for code in barcodes if not item.pack_of_barcode(code)]
        with problems.collect():
            kept = values.get("aliases", self.old["aliases"])
            self.new["aliases"] = _edit_labels(
                "aliases", kept, given.add_aliases, given.remove_aliases
            )
        self.changes = differences(self.old, self.new)
        problems.raise_any()

    def codes(self, values: Mapping[str, Any]) -> list[tuple[str, str]]:
        """Each barcode in the old or new `values`, with the field that it is in."""
        of_packs = [("packs", pack["barcode"]) for pack in values["packs"] if pack["barcode"]]
        return [*(("barcodes", code) for code in values["barcodes"]), *of_packs]

    def labels(self, name: str) -> list[str]:
        """The texts of the item's `Barcode` or `Alias` rows."""
        return [code for _f, code in self.codes(self.new)] if name == "barcodes" else self.new[name]

    def _check_fields(self, values: Mapping[str, Any], problems: Problems) -> None:
        item = self.item
        try:
            item.clean_fields(exclude=[*Item.DERIVED, *Item.TOTALS])
        except ValidationError as error:
            problems += [
                Problem(m, f) for f, messages in error.message_dict.items() for m in messages
            ]
        for name in ("name", "unit"):
            if values.get(name) and not lookup_key(values[name]):
                problems.append(Problem(_("Use at least one visible character."), name))
        if item.sku and not is_one_visible_line(item.sku):
            problems.append(Problem(_("Use visible characters on one line."), "sku"))


def _fields(item: Item) -> dict[str, Any]:
    return {name: getattr(item, name) for name in (*ITEM_FIELDS, "packs")}


def _start_drafts(inputs: Sequence[ItemInput], problems: Problems) -> dict[int, _Draft]:
    names = ItemNames(given.sku for given in inputs if not given.create)
    numbers: dict[int, int] = {}  # Of the inputs, by the id of their item.
    drafts = {}
    for number, given in enumerate(inputs):
        if given.create:
            sku = given.sku if isinstance(given.sku, str) else given.sku.sku
            drafts[number] = _Draft(Item(sku=sku.strip()))
        elif len(inputs) == 1:
            # Not collected, so that the caller gets `NotFound`.
            numbers[names.get(given.sku).pk] = number
        else:
            with problems.collect(number):
                item = names.get(given.sku)
                if numbers.setdefault(item.pk, number) != number:
                    raise refusal("sku", _("%(sku)s is named twice. Give it once."), sku=item.sku)
    locked = lock_items(numbers)
    for items in chunks(locked.values()):
        prefetch_related_objects(items, *_LABELS)
    for pk, number in numbers.items():
        if pk in locked:
            drafts[number] = _Draft(locked[pk])
        else:
            message = fill(_("%(sku)s has just been deleted."), sku=inputs[number].sku)
            problems.append(Problem(message, "sku", number))
    return dict(sorted(drafts.items()))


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


def _check_codes(drafts: dict[int, _Draft], problems: Problems) -> CodeRegister:
    """Refuse a SKU or barcode that leads to another item. Those that an item keeps come first."""
    claims = []
    for number, draft in drafts.items():
        had = {draft.old.get("sku"), *(code for _field, code in draft.codes(draft.old))}
        for name, code in [("sku", draft.item.sku or ""), *draft.codes(draft.new)]:
            claims.append((code not in had, number, name, code))
    ids = {draft.item.pk for draft in drafts.values()}
    register = CodeRegister((code for *_rest, code in claims), ids)
    for is_new, number, name, code in sorted(claims, key=lambda claim: claim[0]):
        with problems.collect(number):
            register.claim(drafts[number].item, name, code, is_new=is_new)
    return register


def _store(drafts: list[_Draft]) -> None:
    for draft in drafts:
        draft.item.derive([*draft.labels("aliases"), *draft.labels("barcodes")])
    edited = [draft.item for draft in drafts if not draft.creating]
    update_rows(Item, edited, [*ITEM_FIELDS, "packs", *Item.DERIVED])
    Item.objects.bulk_create([draft.item for draft in drafts if draft.creating], batch_size=1000)
    for name, model in _LABELS.items():
        sources = {name, "packs"} if model is Barcode else {name}
        relabelled = [draft for draft in drafts if sources & draft.changes.keys()]
        for ids in chunks(draft.item.pk for draft in relabelled if not draft.creating):
            model.objects.filter(item__in=ids).delete()
        rows = [
            model(item=draft.item, text=text, key=lookup_key(text))
            for draft in relabelled
            for text in draft.labels(name)
        ]
        model.objects.bulk_create(rows, batch_size=1000)


def _namesakes(items: list[Item]) -> dict[str, list[str]]:
    """For each name that several items have, the SKUs of two of them."""
    found = {}
    for keys in chunks({item.name_key for item in items}):
        names = Item.objects.filter(name_key__in=keys).values_list("name_key")
        for key, first, last in names.annotate(first=Min("sku"), last=Max("sku")):
            found[key] = [first, last]
    return found


def _warnings(
    item: Item,
    changes: dict[str, tuple[Any, Any]],
    namesakes: dict[str, list[str]],
    register: CodeRegister,
) -> list[str]:
    warnings = []
    if "unit" in changes and item.on_hand:
        message = _("The %(quantity)s on hand is not converted to the new unit. Count it again.")
        warnings.append(fill(message, quantity=item.on_hand))
    others = [sku for sku in namesakes.get(item.name_key, ()) if sku != item.sku]
    if "name" in changes and others:
        warnings.append(fill(_("%(sku)s has the same name."), sku=others[0]))
    if "sku" in changes and item.sku_key in register.locations:
        message = _("%(code)s is both a SKU and a location's code, so a scan of it is ambiguous.")
        warnings.append(fill(message, code=item.sku))
    if "unit_cost" in changes and (warning := cost_warning(item.sku, *changes["unit_cost"])):
        warnings.append(warning)
    return warnings
