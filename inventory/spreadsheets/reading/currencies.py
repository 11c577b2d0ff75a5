"""Costs are never converted, so a file's must all be in the site's currency."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from inventory.spreadsheets.cells.currencies import (
    currency_in_cost,
    currency_in_header,
    may_be_same,
)
from inventory.spreadsheets.problems import Problems, printable
from inventory.spreadsheets.reading.table import Table


def check_currencies(table: Table, columns: dict[str, list[Any]], problems: Problems) -> None:
    if settings.CURRENCY and not settings.CURRENCY_IS_ASSUMED:
        _refuse_foreign(table, columns, problems)
    else:
        _refuse_mixed(table, columns, problems)


def _marks(table: Table, columns: dict[str, list[Any]]) -> Iterator[tuple[int, str, str, str]]:
    """Whatever names a cost's currency: the row, the field, where in it, and the sign or code."""
    for index in table.sources.get("unit_cost", ()):
        cells = table.cells(index)
        in_header = currency_in_header(table.headers[index])
        in_cell = {cell: currency_in_cost(cell) for cell in set(cells)}
        for i, (row, cell) in enumerate(zip(table.numbers, cells, strict=True)):
            if columns["unit_cost"][i] is None:
                continue
            if in_header:
                yield row, "unit_cost", "header", in_header
            if in_cell[cell]:
                yield row, "unit_cost", "cell", in_cell[cell]
            if "currency" in columns and isinstance(code := columns["currency"][i], str):
                yield row, "currency", "cell", code


def _refuse_foreign(table: Table, columns: dict[str, list[Any]], problems: Problems) -> None:
    message = _(
        "This cost is in %(this)s, but the inventory is kept in %(site)s. Convert it to %(site)s,"
        " or ignore the column “%(costs)s”."
    )
    values = {"site": settings.CURRENCY, "costs": table.header("unit_cost")}
    for row, name, _where, mark in _marks(table, columns):
        if not may_be_same(mark, settings.CURRENCY):
            problems.add(row, table.header(name), message % {"this": printable(mark), **values})


def _refuse_mixed(table: Table, columns: dict[str, list[Any]], problems: Problems) -> None:
    """Other doubts get only a note, so that a site without the setting can import as it did."""
    message = _("This cost is in %(this)s, but others are in %(first)s. Use one currency.")
    seen: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row, name, where, mark in _marks(table, columns):
        if mark in (earlier := seen[name, where]):
            continue
        if first := next((other for other in earlier if not may_be_same(mark, other)), ""):
            values = {"this": printable(mark), "first": printable(first)}
            problems.add(row, table.header(name), message % values)
        else:
            earlier.append(mark)
    marks = [mark for found in seen.values() for mark in found]
    for one, other in combinations(filter(None, [*marks, settings.CURRENCY]), 2):
        if not may_be_same(one, other):
            note = _("Costs may be in %(one)s or in %(other)s. They were not converted.")
            table.notes.append(note % {"one": printable(one), "other": printable(other)})
            return
