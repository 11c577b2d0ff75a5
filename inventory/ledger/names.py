"""Finding an item or a location by what a person calls it, with near matches if there is none."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher

from django.db.models import Q
from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.chunks import chunks
from inventory.ledger.errors import NotFound, Problem, fill, listing, refusal
from inventory.models import Alias, Barcode, Item, Location, lookup_key
from inventory.search import search

_NEIGHBOURS = 20
_NEAR_LOCATIONS = 200
_SUGGESTIONS = 5
_MOST_SEARCHES = 50


class ItemNames:
    """Looks up many names in at most four queries: SKU, else barcode, else name or alias."""

    def __init__(self, names: Iterable[str | Item | None]) -> None:
        self._found: dict[str, dict[int, Item]] = defaultdict(dict)
        self._searches = 0
        for keys in chunks({lookup_key(name) for name in names if isinstance(name, str)}):
            self._look_up(keys)

    def _look_up(self, keys: list[str]) -> None:
        found = self._found
        for item in Item.objects.filter(sku_key__in=keys).order_by():
            found[item.sku_key][item.pk] = item
        # The ORM would send no query for an empty list, but it would still compile one.
        if not (keys := [key for key in keys if key not in found]):
            return
        for barcode in Barcode.objects.filter(key__in=keys).select_related("item").order_by():
            found[barcode.key][barcode.item_id] = barcode.item
        if not (keys := [key for key in keys if key not in found]):
            return
        for item in Item.objects.filter(name_key__in=keys).order_by():
            found[item.name_key][item.pk] = item
        for alias in Alias.objects.filter(key__in=keys).select_related("item").order_by():
            found[alias.key][alias.item_id] = alias.item

    def get(self, name: str | Item | None) -> Item:
        if isinstance(name, Item):
            return name
        key = lookup_key(name or "")
        if not key:
            raise refusal("sku", _("Give the item's SKU, barcode or exact name."))
        items = [item for _pk, item in sorted(self._found[key].items())]
        if len(items) == 1:
            return items[0]
        if items:
            message = _("Several items are called “%(name)s”. Give one SKU: %(choices)s.")
            choices = _item_listing((item.sku, item.name) for item in items)
            raise refusal("sku", message, name=name, choices=choices)
        self._searches += 1
        near = _near_items(key) if self._searches <= _MOST_SEARCHES else []
        if near:
            message = _("No item is called “%(name)s”. Near matches: %(choices)s.")
        else:
            message = _("No item is called “%(name)s”. Search for part of its name.")
        raise NotFound(Problem(fill(message, name=name, choices=_item_listing(near)), "sku"))


def find_item(name: str | Item, *, scope: Scope | None = None) -> Item:
    """The item with this SKU, else this barcode, else this unique name or alias.

    Give a `scope` if you will read its totals.
    """
    item = ItemNames([name]).get(name)
    return scope.refresh(item) if scope else item


def find_location(
    name: str | Location, field: str = "location", *, scope: Scope | None = None
) -> Location:
    """The location with this code, else this unique name. One outside the scope is not found."""
    locations = (scope or Scope()).locations()
    key = lookup_key(str(name))
    if isinstance(name, Location):
        found = list(locations.filter(pk=name.pk))
    else:
        found = list(locations.filter(code_key=key))
        if key and not found:
            found = list(locations.filter(name_key=key))
    if len(found) == 1:
        return found[0]
    if found:
        message = _("Several locations are called “%(name)s”. Give one code: %(choices)s.")
        raise refusal(field, message, name=name, choices=listing(found))
    # Of many locations, only those that sort next to the name or contain it are compared.
    places = locations.values_list("code", "name")
    rows = dict.fromkeys(
        [
            *reversed(places.filter(code_key__lt=key).order_by("-code_key")[:_NEAR_LOCATIONS]),
            *places.filter(code_key__gte=key)[:_NEAR_LOCATIONS],
            *places.filter(Q(code_key__contains=key) | Q(name_key__contains=key))[:_NEIGHBOURS],
        ]
    )
    near = sorted(rows, key=lambda row: -_likeness(key, *row))[:_SUGGESTIONS]
    if near:
        message = _("No location is called “%(name)s”. Nearest: %(choices)s.")
    else:
        message = _("No location is called “%(name)s”. A manager can add it in the admin.")
    choices = listing(f"{code} ({title})" if title else code for code, title in near)
    raise NotFound(Problem(fill(message, name=name, choices=choices), field))


def _item_listing(items: Iterable[tuple[str, str]]) -> str:
    return listing(f"{sku} ({name})" for sku, name in items)


def _likeness(key: str, *others: str) -> float:
    return max(SequenceMatcher(None, key, lookup_key(other)).ratio() for other in others)


def _near_items(key: str) -> list[tuple[str, str]]:
    """SKUs and names: what search finds, else look-alikes. Each query reads one index page."""

    def found_by(query: str) -> set[tuple[str, str]]:
        return {(row["sku"], row["name"]) for row in search(query, limit=_NEIGHBOURS).rows}

    found = found_by(key)
    if not found:
        # A typo leaves the other words, or the other half of a single word, intact.
        words, middle = key.split(), len(key) // 2
        parts = words[:3] if len(words) > 1 else [key[:middle], key[middle:]]
        nearby = {item for part in parts for item in found_by(part)}
        items = Item.objects.values_list("sku", "name")
        nearby.update(items.filter(sku_key__gte=key).order_by("sku_key")[:_NEIGHBOURS])
        nearby.update(items.filter(sku_key__lt=key).order_by("-sku_key")[:_NEIGHBOURS])
        found = {item for item in nearby if _likeness(key, *item) >= 0.5}
    return sorted(found, key=lambda item: (-_likeness(key, *item), item))[:_SUGGESTIONS]
