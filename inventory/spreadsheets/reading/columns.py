"""Which row is the header, and which columns feed which field."""

import re
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from inventory.spreadsheets.headers import (
    FLAG_FIELDS,
    IMPORT_FIELDS,
    LIST_FIELDS,
    MEANINGS,
    NUMBER_FIELDS,
    header_key,
)
from inventory.spreadsheets.options import HEADER_WITHIN_ROWS
from inventory.spreadsheets.problems import Problem, Refused, printable
from inventory.spreadsheets.reading.products import meanings_in, sku_fallback_in

Row = Sequence[Any]
_NOT_JOINABLE = (
    *NUMBER_FIELDS,
    *FLAG_FIELDS,
    *("expires_on", "exported_at", "packs", "lead_days", "location_parent"),
)
_NUMBERED = re.compile(r"#[1-9][0-9]{0,2}")
_OF_LOCATIONS = {"location", "location_parent", "location_sellable"}
_SHOPIFY_COUNTS = [header_key("On hand (new)"), header_key("On hand (current)")]


class ColumnMap:
    """The user's `Their header=field` rules, on top of the known headers."""

    def __init__(self, rules: Sequence[str]) -> None:
        self.rules: list[tuple[str, str]] = []
        wrong = []
        for rule in rules:
            source, _equals, target = rule.replace("＝", "=").rpartition("=")
            field = MEANINGS.get(header_key(target), ("", 0))[0]
            if source.strip() and (field or not target.strip()):
                self.rules.append((source.strip(), field))
            else:
                message = _(
                    "“%(rule)s” is not a mapping. Write “Their header=field”, or “Their header=”"
                    " to ignore a column. The fields are: %(fields)s."
                )
                wrong.append(
                    message % {"rule": printable(rule), "fields": ", ".join(IMPORT_FIELDS)}
                )
        if wrong:
            raise Refused(*(Problem(message, option="map") for message in wrong))
        self._keys = {
            header_key(part)
            for source, _field in self.rules
            for part in (source, *source.split("+"))
        } - {""}
        self.numbers_columns = any(_NUMBERED.fullmatch(source) for source, _field in self.rules)

    def find_header(self, rows: Sequence[Row]) -> tuple[int, int]:
        """The index of the top row that names the most fields, and how many it names."""
        scores = [self._score(row) for row in rows[:HEADER_WITHIN_ROWS]] or [0]
        return scores.index(max(scores)), max(scores)

    def _score(self, row: Row) -> int:
        keys = {header_key(cell) for cell in row if isinstance(cell, str)}
        return len({MEANINGS[key][0] for key in keys - self._keys if key in MEANINGS}) + len(
            keys & self._keys
        )

    def assign(self, headers: Sequence[str]) -> tuple[dict[str, list[int]], list[str]]:
        """For each field, the indexes of the columns that feed it; and what is wrong with that."""
        keys = [header_key(header) for header in headers]
        meanings = meanings_in(keys)
        listing = ", ".join(f"“{printable(header)}”" for header in headers if header)
        wrong: list[str] = []
        sources: dict[str, list[int]] = {}
        mapped: dict[int, str] = {}
        for source, field in self.rules:
            found = _find(source, headers, keys)
            if not found:
                message = _("No column is called “%(header)s”. The headers are: %(headers)s.")
                wrong.append(message % {"header": printable(source), "headers": listing})
            elif field == "active" and MEANINGS.get(keys[found[0]], ("",))[0] == "discontinued":
                field = "discontinued"  # Read as "active", each yes would become its opposite.
            mapped.update(dict.fromkeys(found, field))
            if field and found:
                sources.setdefault(field, []).extend(found)
        for field, found in sources.items():
            if field in _NOT_JOINABLE and len(found) > 1:
                wrong.append(_("Only one column can be the %s.") % field)

        claims: dict[str, dict[int, list[int]]] = {}
        for index, key in enumerate(keys):
            field, rank = meanings.get(key, ("", 0))
            if index in mapped:
                # A mapped column also stays what it was, if nothing else names the item.
                stays = field in ("sku", "name") or (field, mapped[index]) == ("barcode", "sku")
                field, rank = (field if stays and mapped[index] else ""), 9
            if field and field not in sources:
                claims.setdefault(field, {}).setdefault(rank, []).append(index)
        for field, by_rank in claims.items():
            sources[field] = by_rank[min(by_rank)]
            if field in LIST_FIELDS:
                sources[field] = sorted(index for found in by_rank.values() for index in found)
            elif field == "quantity" and keys[sources[field][0]] == _SHOPIFY_COUNTS[0]:
                unmapped = [index for found in by_rank.values() for index in found]
                sources[field] += [index for index in unmapped if keys[index] == _SHOPIFY_COUNTS[1]]
            elif len(sources[field]) > 1:
                message = _("%(headers)s could each be the %(field)s. Say which, or delete one.")
                rivals = ", ".join(f"“{printable(headers[index])}”" for index in sources[field])
                wrong.append(message % {"headers": rivals, "field": field})

        is_of_locations = "location" in sources and sources.keys() <= _OF_LOCATIONS
        if "sku" not in sources and not wrong and not (is_of_locations and len(sources) > 1):
            message = _("No column is the SKU. The headers are: %s. Say which one it is.")
            wrong.append(message % listing)
        return sources, wrong

    def sku_fallback(self, headers: Sequence[str], sources: dict[str, list[int]]) -> int | None:
        """The column that fills blank SKUs, unless a rule says what it or the SKU's column is."""
        keys = [header_key(header) for header in headers]
        fallback, skus = sku_fallback_in(keys), sources.get("sku", [])
        mapped = {index for source, _field in self.rules for index in _find(source, headers, keys)}
        is_free = skus and fallback not in skus and mapped.isdisjoint([fallback, *skus])
        return fallback if is_free else None


def source_of(index: int, headers: Sequence[str]) -> str:
    """What a rule calls a column: its header if that is enough, else its number, like `#3`."""
    header = headers[index]
    is_plain = header.isprintable() and len(header) <= 100 and "＝" not in header
    return header if header and is_plain and headers.count(header) == 1 else f"#{index + 1}"


def _find(source: str, headers: Sequence[str], keys: Sequence[str]) -> list[int]:
    """The column called `source`, else those called each of its parts (`A+B`), else none."""

    def called(name: str) -> int | None:
        if name.strip() in headers:
            return headers.index(name.strip())
        key = header_key(name)
        return keys.index(key) if key and key in keys else None

    if source in headers:
        return [headers.index(source)]
    if _NUMBERED.fullmatch(source) and int(source[1:]) <= len(headers):
        return [int(source[1:]) - 1]
    for names in (source.split("+"), [source]):
        found = [index for name in names if (index := called(name)) is not None]
        if len(found) == len(names):
            return found
    return []
