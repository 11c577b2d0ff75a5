"""Booking a delivery note as receipts. Its preview books it too, and rolls that back."""

import hashlib
from contextlib import suppress
from decimal import Decimal

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from inventory import ledger
from inventory.access import Scope, scope_of
from inventory.ledger.names import ItemNames
from inventory.ledger.stock.lines import find_pack
from inventory.models import Action, Movement
from inventory.spreadsheets.deliveries.reading import Delivery
from inventory.spreadsheets.importing.merge import as_text
from inventory.spreadsheets.importing.plan import StockTotal, check_permissions
from inventory.spreadsheets.importing.report import MAX_LISTED, Report
from inventory.spreadsheets.importing.stored import item_rows
from inventory.spreadsheets.options import Options
from inventory.spreadsheets.problems import Problem, Refused, printable


def preview_delivery(delivery: Delivery, options: Options, actor: ledger.Actor) -> Report:
    with transaction.atomic():
        report = receive(delivery, options, actor)
        transaction.set_rollback(True)
    report.change_id = None
    return report


@transaction.atomic
def receive(delivery: Delivery, options: Options, actor: ledger.Actor, reason: str = "") -> Report:
    sheet, scope = delivery.sheet, scope_of(actor.user)
    try:
        check_permissions(sheet, scope)
        _check_costs_are_of_units(delivery)
        applied = _book(delivery, options, actor, reason)
    except Refused as refusal:
        refusal.columns = sheet.columns
        raise
    receipts = [movement for movement in applied.movements if movement.action == Action.RECEIVE]
    rows = [_row(movement, scope.sees_cost) for movement in receipts]
    before, after = _totals(applied.movements, scope)
    values = as_text(round(before.value, 2)), as_text(round(after.value, 2))
    change = applied.change
    about = [as_text(change.occurred_on), change.party, change.reference]
    note = _("The quantities are added to stock, as a delivery: %s.")
    return Report(
        rows=sheet.rows,
        columns=[(header, name) for name, header in sheet.headers.items()],
        ignored=sheet.ignored,
        notes=[
            note % printable(" / ".join(filter(None, about)), 400),
            *sheet.notes,
            *(printable(warning, 400) for warning in applied.warnings[:MAX_LISTED]),
        ],
        totals={"new_locations": 0, "new_items": 0, "edits": 0, "recounts": 0}
        | {"receipts": len(rows)},
        new_locations=[],
        new_items=[],
        edits=[],
        recounts=[],
        digest=hashlib.sha256(ascii((rows, about, applied.repeats)).encode()).hexdigest(),
        at=timezone.now().isoformat(),
        change_id=change.pk,
        all_columns=sheet.columns,
        total_quantity=(as_text(before.quantity), as_text(after.quantity)),
        total_value=values if scope.sees_cost else None,
        receipts=rows[:MAX_LISTED],
    )


def _check_costs_are_of_units(delivery: Delivery) -> None:
    """Beside a quantity of cases, a cost is as likely that of a case as that of one unit."""
    names = ItemNames(line.sku for line in delivery.lines.values())
    for row, line in delivery.lines.items():
        with suppress(ledger.LedgerError):  # Booking reports it.
            if line.unit_cost is not None and find_pack(names.get(line.sku), line.sku, line.unit):
                message = _(
                    "This row is in packs, so its cost could be that of a pack or of one unit."
                    " Give the quantity and the cost in the item's own unit."
                )
                delivery.sheet.add_problem(row, "unit_cost", message)


def _book(delivery: Delivery, options: Options, actor: ledger.Actor, reason: str) -> ledger.Applied:
    sheet, rows = delivery.sheet, list(delivery.lines)
    if not rows:
        sheet.problems.refuse_if_any()
        raise Refused(Problem(_("No row has a quantity, so there is nothing to receive.")))
    try:
        applied = ledger.apply(
            list(delivery.lines.values()),
            actor,
            reason=reason,
            reference=options.reference,
            party=delivery.party,
            occurred_on=options.occurred_on,
        )
    except ledger.LedgerError as error:
        for problem in error.problems:
            if problem.line is not None:
                sheet.add_problem(rows[problem.line], problem.field, problem.message)
        sheet.problems.refuse_if_any()
        raise Refused(*(Problem(problem.message) for problem in error.problems)) from None
    sheet.problems.refuse_if_any()
    return applied


def _totals(movements: list[Movement], scope: Scope) -> tuple[StockTotal, StockTotal]:
    """Of the received items, before and after."""
    before, after = StockTotal(), StockTotal()
    costs = {}
    for item in item_rows(scope, pk__in={movement.item_id for movement in movements}):
        costs[item.id] = item.unit_cost
        before.add(item.seen_on_hand, item.unit_cost)
        after.add(item.seen_on_hand, item.unit_cost)
    for movement in movements:
        before.add(-movement.quantity, costs[movement.item_id])
    return before, after


def _row(movement: Movement, sees_cost: bool) -> tuple[str, ...]:
    cost: Decimal | None = movement.unit_cost if sees_cost else None
    place = movement.item.sku, movement.location.code, movement.lot
    return (*place, *map(as_text, (movement.quantity, cost, movement.expires_on)))
