"""Creating, editing and moving locations, and keeping their bins and item totals in step."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models.signals import post_save, pre_save
from django.dispatch import receiver
from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.chunks import chunks
from inventory.ledger.catalog.items import item_values
from inventory.ledger.errors import LedgerError, Problem, fill, listing, refusal
from inventory.ledger.history import Actor, differences, edits_of
from inventory.ledger.names import find_location
from inventory.ledger.storage.locks import lock_all
from inventory.ledger.storage.sql import update_rows
from inventory.ledger.storage.totals import restate_totals
from inventory.ledger.worth import Worth, measure
from inventory.models import Balance, Change, Edit, ExactSum, Item, Location, below, for_sale

LOCATION_FIELDS = ("code", "name", "parent", "sellable")


@dataclass(frozen=True)
class SavedLocation:
    location: Location
    created: bool
    changes: dict[str, tuple[Any, Any]]  # Old and new, of the fields that differ. A parent by code.
    warnings: list[str]
    change: Change | None  # None if nothing differed.
    edits: list[Edit]
    worth: Worth


@transaction.atomic
def save_location(
    code: str | Location,
    values: Mapping[str, Any],
    actor: Actor,
    *,
    create: bool = False,
    reason: str = "",
) -> SavedLocation:
    """Set any of `LOCATION_FIELDS`. An empty `parent` makes the location a site of its own."""
    lock_all()
    scope = Scope(actor.user)
    location = (
        Location(code=str(code).strip()) if create else find_location(code, "code", scope=scope)
    )
    changes, warnings = write_location(location, values, scope)
    edits = edits_of(location, changes, created=create)
    change = actor.record(kind=Change.Kind.LOCATION, reason=reason, edits=edits) if edits else None
    return SavedLocation(location, create, changes, warnings, change, edits, measure([], edits, {}))


def record_deletion(row: Item | Location, actor: Actor) -> Change:
    """Keep the values of an item or location in the history. Call it just before deleting one."""
    kind = Change.Kind.ITEM if isinstance(row, Item) else Change.Kind.LOCATION
    return actor.record(kind=kind, edits=deletion_edits(row))


def deletion_edits(row: Item | Location) -> list[Edit]:
    values = item_values(row) if isinstance(row, Item) else location_values(row)
    return edits_of(row, {Edit.DELETED: (values, None)})


def location_values(location: Location) -> dict[str, Any]:
    """The fields whose changes are recorded."""
    values = {name: getattr(location, name) for name in LOCATION_FIELDS}
    return values | {"parent": location.parent.code if location.parent else None}


def write_location(
    location: Location, values: Mapping[str, Any], scope: Scope
) -> tuple[dict[str, tuple[Any, Any]], list[str]]:
    """Save it, and return its changes and warnings. The caller holds `lock_all`, and records."""
    if unknown := values.keys() - LOCATION_FIELDS:
        raise TypeError(f"A location has no {listing(unknown)}.")
    old = location_values(location) if location.pk else {}
    for name in values.keys() - {"parent"}:
        setattr(location, name, values[name])
    if "parent" in values and str(values["parent"] or "") != (old.get("parent") or ""):
        name = values["parent"]
        location.parent = find_location(name, "parent", scope=scope) if name else None
    changes = differences(old, location_values(location))
    if "parent" in changes or not old:
        _check_stays_in_scope(location, scope)
    try:
        location.clean_fields(exclude=[*Location.DERIVED, "parent"])
        if {"code", "parent"} & changes.keys():
            location.clean()
    except ValidationError as error:
        problems = [Problem(m, name) for name, texts in error.message_dict.items() for m in texts]
        raise LedgerError(*problems) from None
    if not changes:
        return changes, []
    before = _quantity_for_sale(location) if old else 0
    location.save()
    warnings = []
    if old and (withdrawn := before - _quantity_for_sale(location)) > 0:
        message = _("The %(quantity)s units in %(location)s are no longer available.")
        warnings.append(fill(message, quantity=withdrawn, location=location))
    if location.sellable and not location.for_sale and {"sellable", "parent"} & changes.keys():
        message = _("%(location)s is not sellable while a location above it is not.")
        warnings.append(fill(message, location=location))
    if "code" in changes and Item.objects.filter(sku_key=location.code_key).exists():
        message = _("%(code)s is both a SKU and a location's code, so a scan of it is ambiguous.")
        warnings.append(fill(message, code=location.code))
    return changes, warnings


def _check_stays_in_scope(location: Location, scope: Scope) -> None:
    if not scope.limited:
        return
    if location in scope.sites:
        raise refusal("parent", _("Only a user who has every site can move one of your sites."))
    if location.parent is None:
        message = _("Give a parent within your sites: %(choices)s.")
        raise refusal("parent", message, choices=listing(scope.sites))


def _quantity_for_sale(location: Location) -> Any:
    stock = Balance.objects.filter(below(location), for_sale("location__"))
    return stock.aggregate(total=ExactSum("quantity"))["total"]


@receiver(pre_save, sender=Location)
def _remember_stored(instance: Location, raw: bool, **kwargs: Any) -> None:
    if instance.pk and not raw:
        lock_all()
        vars(instance)["_stored"] = Location.objects.filter(pk=instance.pk).first()


@receiver(post_save, sender=Location)
def _update_bins_and_totals(instance: Location, **kwargs: Any) -> None:
    """When a location moves or its `sellable` changes, so do the derived fields below it."""
    old = vars(instance).pop("_stored", None)
    if old is None:
        return
    new = Location.objects.get(pk=instance.pk)
    if (old.path, old.for_sale) == (new.path, new.for_sale):
        return
    bins = sorted(Location.objects.filter(path__startswith=old.child_path), key=lambda b: b.lineage)
    updated = {new.pk: new}
    flipped = [new.pk] if old.for_sale != new.for_sale else []
    for each in bins:
        was_for_sale = each.for_sale
        each.parent = updated[each.parent_id or 0]
        updated[each.pk] = each.derive()
        if each.for_sale != was_for_sale:
            flipped.append(each.pk)
    update_rows(Location, bins, ["path", "parent_sellable"])
    stock = Balance.objects.filter(quantity__gt=0).values_list("item_id", flat=True)
    # A move also changes what the users of the old and the new site have.
    affected = list(updated) if old.path != new.path else flipped
    restate_totals({pk for ids in chunks(affected) for pk in stock.filter(location__in=ids)})
