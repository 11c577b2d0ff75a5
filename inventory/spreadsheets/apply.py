"""Previewing an import, and carrying it out."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from inventory import ledger
from inventory.access import scope_of
from inventory.ledger.errors import check_length
from inventory.ledger.storage.locks import lock_all
from inventory.models import Change, Via
from inventory.spreadsheets.deliveries.booking import preview_delivery, receive
from inventory.spreadsheets.deliveries.reading import read_delivery
from inventory.spreadsheets.importing.counts import balance_label
from inventory.spreadsheets.importing.plan import Plan, make_plan
from inventory.spreadsheets.importing.report import Report, describe
from inventory.spreadsheets.importing.saving import PlanSaver
from inventory.spreadsheets.options import Options, Progress, no_progress
from inventory.spreadsheets.problems import Problem, Refused
from inventory.spreadsheets.reading.parse import read_sheet
from inventory.spreadsheets.running import announcing


class StalePreviewError(Exception):
    """Stock is no longer as the preview found it. `report` is a new preview."""

    def __init__(self, report: Report, balances: list[str]) -> None:
        super().__init__()
        self.report, self.balances = report, balances


def preview_import(
    data: bytes, options: Options, progress: Progress = no_progress, *, user: Any = None
) -> Report:
    """What `apply_import` would do now for `user`. Raises `Refused`.

    Only the preview of a delivery takes a lock.
    """
    _check_options(options)
    if options.receive:
        delivery = read_delivery(data, options, progress)
        return preview_delivery(delivery, options, ledger.Actor(user, via=Via.IMPORT))
    sheet = read_sheet(data, options, progress)
    return describe(make_plan(sheet, options, scope_of(user), progress))


def apply_import(
    data: bytes,
    options: Options,
    actor: ledger.Actor,
    progress: Progress = no_progress,
    *,
    reason: str = "",
    previewed: Report | None = None,
    after_saving: Callable[[Report], object] = lambda report: None,
) -> Report:
    """Import all of the file, or raise `Refused` and import none of it.

    Raises `StalePreviewError` unless it would do just what was `previewed`. `after_saving` runs
    inside the transaction, and may raise to call the import off.
    """
    _check_options(options)
    if options.receive:
        delivery = read_delivery(data, options, progress)
        with transaction.atomic():
            report = receive(delivery, options, actor, reason[:500])
            if previewed and report.digest != previewed.digest:
                raise StalePreviewError(replace(report, change_id=None), [])
            after_saving(report)
        return report
    sheet = read_sheet(data, options, progress)
    with announcing(reason, progress) as progress, transaction.atomic():
        lock_all()
        plan = make_plan(sheet, options, scope_of(actor.user), progress)
        report = describe(plan)
        if previewed:
            _check_is_as_previewed(plan, report, previewed)
        try:
            report.change_id = PlanSaver(plan, progress).save(actor, reason[:500], options)
        except ledger.LedgerError as error:
            raise Refused(*(Problem(problem.message) for problem in error.problems)) from None
        after_saving(report)
    return report


def _check_options(options: Options) -> None:
    if options.receive and options.counted_at:
        message = _("Only counts have a time. Give a delivery a date instead.")
        raise Refused(Problem(message, option="counted_at"))
    if options.party and not options.receive:
        message = _("Counts have no supplier. Leave it out, or say that the file is a delivery.")
        raise Refused(Problem(message, option="receive"))
    try:
        ledger.check_date(options.occurred_on, options.counted_at)
        check_length(Change, "reference", options.reference)
        check_length(Change, "party", options.party)
    except ledger.LedgerError as error:
        raise Refused(*(Problem(p.message, option=p.field) for p in error.problems)) from None


def _check_is_as_previewed(plan: Plan, report: Report, previewed: Report) -> None:
    since = datetime.fromisoformat(previewed.at)
    moved = [count for count in plan.recounts if count.moved_at and count.moved_at > since]
    if moved or report.digest != previewed.digest:
        items = plan.sheet.items
        labels = [balance_label(items[c.sku_key].sku, c.location, c.lot) for c in moved[:20]]
        raise StalePreviewError(report, labels)
