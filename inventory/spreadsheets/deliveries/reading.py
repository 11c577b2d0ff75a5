"""From a delivery note's cells to the ledger's lines. Nothing here reads the database."""

from dataclasses import dataclass, field
from itertools import repeat

from django.utils.translation import gettext as _

from inventory.ledger import Line
from inventory.models import Action, lookup_key
from inventory.spreadsheets.options import MAX_DELIVERY_ROWS, Options, Progress
from inventory.spreadsheets.problems import Problem, Problems, Refused, printable, ranges
from inventory.spreadsheets.reading.fields import INVALID, read_fields
from inventory.spreadsheets.reading.parse import Sheet
from inventory.spreadsheets.reading.table import Table, read_table

_LINE_FIELDS = ("sku", "quantity", "location", "lot", "expires_on", "unit", "unit_cost")
_FIELDS = (*_LINE_FIELDS, "supplier", "currency")


@dataclass
class Delivery:
    sheet: Sheet
    party: str
    lines: dict[int, Line] = field(default_factory=dict)  # By row number.


def read_delivery(data: bytes, options: Options, progress: Progress) -> Delivery:
    """Problems of single rows stay in the sheet's `problems`."""
    problems = Problems()
    progress("reading", 0, 1)
    table = read_table(data, options, problems, progress)
    _check_is_a_delivery(table)
    # A supplier's names for our items must not replace ours.
    table.sources = {name: found for name, found in table.sources.items() if name in _FIELDS}
    values = read_fields(table, options, problems)
    headers = {name: table.header(name) for name in table.sources}
    sheet = Sheet(len(table.rows), headers, table.columns(), table.ignored(), table.notes, problems)
    delivery, empty = Delivery(sheet, options.party), []
    columns = (values.get(name) or repeat(None) for name in ("supplier", *_LINE_FIELDS))
    for row, supplier, *cells in zip(table.numbers, *columns, strict=False):
        sku, quantity, location, lot, expires_on, unit, cost = cells
        if any(cell is INVALID for cell in (supplier, *cells)):
            continue
        if not quantity:
            empty.append(row)
            continue
        if not sku:
            message = _("The SKU is blank. Enter it on every row, or delete the row.")
            sheet.add_problem(row, "sku", message)
            continue
        if supplier and not options.party:
            delivery.party = delivery.party or supplier
            if lookup_key(supplier) != lookup_key(delivery.party):
                message = _("Earlier rows are from %s. Import each supplier's delivery by itself.")
                sheet.add_problem(row, "supplier", message % printable(delivery.party))
        given = {"lot": lot or "", "expires_on": expires_on, "unit": unit or "", "unit_cost": cost}
        delivery.lines[row] = Line(Action.RECEIVE, sku, quantity, location, **given)
    if empty:
        message = _("Rows skipped, since nothing arrived: %s.")
        sheet.notes.append(message % printable(ranges(empty), 200))
    return delivery


def _check_is_a_delivery(table: Table) -> None:
    if len(table.rows) > MAX_DELIVERY_ROWS:
        message = _("The file has more than %s rows. Split it, and import each part.")
        problem = Problem(message % f"{MAX_DELIVERY_ROWS:,}")
    elif not table.sources.keys() >= {"sku", "quantity"}:
        message = _("A delivery needs a SKU and a quantity column. Say which they are.")
        problem = Problem(message, option="map")
    elif table.is_export:
        message = _(
            "This is an export, so receiving it would add stock that is already there. If it does"
            " list a delivery, ignore this column."
        )
        problem = Problem(message, table.header("exported_at"), option="map")
    else:
        return
    refusal = Refused(problem)
    refusal.columns = table.columns()
    raise refusal
