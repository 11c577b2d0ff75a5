"""What a filter that matches nothing may have meant. An empty list alone would read as "none"."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, Final, Literal

from django.db.models import QuerySet

from inventory import summary
from inventory.access import Scope
from inventory.models import lookup_key
from inventory.search import normalize

# Suggestions come from this many of the newest rows, so that a typo never scans all of history.
_RECENT = 2000
ITEM_NAMES: Final = ("supplier", "category")


def spellings(field: Literal["category", "supplier"], text: str) -> tuple[list[str], str]:
    """The stored names that `text` is a spelling of, and a hint if there are none."""
    names = summary.values_in_use(field)
    found = [name for name in names if normalize(name) == normalize(text)]
    return found, "" if found else f"No item has this {field}.{_near(text, names)}"


def party_hint(scope: Scope, party: str) -> str:
    """Empty if a hold or movement has this customer or supplier."""
    sources = (scope.holds(), scope.movements())
    if any(rows.filter(party_key=lookup_key(party)).exists() for rows in sources):
        return ""
    names = [name for rows in sources for name in _recent(rows, "party")]
    return f"No order or movement has this party.{_near(party, names)}"


def filter_hints(scope: Scope, filters: Mapping[str, Any]) -> str:
    """For a list that came out empty: which of its names are unknown, and what is near them."""
    hints = [spellings(name, filters[name])[1] for name in ITEM_NAMES if filters.get(name)]
    if filters.get("party"):
        hints.append(party_hint(scope, filters["party"]))
    return " ".join(filter(None, hints))


def similar_references(holds: QuerySet[Any], reference: str) -> str:
    """References that contain this one, else the newest."""
    references = _recent(holds, "reference")
    key = lookup_key(reference)
    return ", ".join(([each for each in references if key in lookup_key(each)] or references)[:10])


def _recent(rows: QuerySet[Any], field: str) -> list[str]:
    values = rows.order_by("-id").values_list(field, flat=True)[:_RECENT]
    return list(dict.fromkeys(filter(None, values)))


def near_names(text: str, names: Iterable[str]) -> list[str]:
    key = normalize(text)
    keys = {name: normalize(name) for name in names}
    close = difflib.get_close_matches(key, keys.values())
    return [name for name, its in keys.items() if key in its or its in key or its in close][:5]


def _near(text: str, names: Iterable[str]) -> str:
    near = near_names(text, names)
    return f" Near: {', '.join(near)}." if near else ""
