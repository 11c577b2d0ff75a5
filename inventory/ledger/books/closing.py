"""Closing and reopening months."""

from datetime import date
from decimal import Decimal, localcontext
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.ledger.books import checkpoints
from inventory.ledger.books.recording import extend_first_costs
from inventory.ledger.books.valuation import EXACT, stock_on
from inventory.ledger.errors import check_day, refusal
from inventory.ledger.storage import periods
from inventory.ledger.storage.locks import lock_all
from inventory.models import Closing, Movement, format_quantity


def close_month(month: date, actor: Any = None) -> Closing:
    """Freeze everything up to the end of the month that this day is in."""
    _check_may_close(actor)
    check_day("month", month)
    last_day = periods.month_end(month)
    _check_can_close(last_day)
    # Make the checkpoints before taking the lock. That is slow, and would keep writers waiting.
    checkpoints.catch_up()
    with transaction.atomic():
        lock_all()
        _check_can_close(last_day)
        stock = stock_on(last_day)
        with localcontext(EXACT):
            quantity = format_quantity(sum((each.quantity for each in stock), Decimal(0)))
            value = format_quantity(sum((each.value or 0 for each in stock), Decimal(0)))
        figures = {"method": periods.method(), "quantity": quantity, "value": value}
        return _log(month, actor, closed_through=last_day, **figures)


@transaction.atomic
def reopen_month(month: date, actor: Any = None) -> Closing:
    """Reopen the month that this day is in, and so every later one."""
    _check_may_close(actor)
    check_day("month", month)
    lock_all()
    latest = Closing.objects.order_by("-id").first()
    if not latest or not latest.closed_through or latest.closed_through < month:
        raise refusal("month", _("%(month)s is not closed."), month=f"{month:%Y-%m}")
    last_day = periods.end_of_month_before(month)
    has_history = Movement.objects.filter(occurred_on__lte=last_day).exists()
    still_closed = last_day if has_history else None
    closing = _log(month, actor, reopened=True, closed_through=still_closed, method=latest.method)
    extend_first_costs()
    return closing


def _check_may_close(actor: Any) -> None:
    user = actor and actor.user
    if user and (not user.has_perm("inventory.close_month") or Scope(user).limited):
        raise PermissionDenied(_("Only a manager of all sites may close or reopen a month."))


def _check_can_close(last_day: date) -> None:
    month = f"{last_day:%Y-%m}"
    if last_day >= periods.today():
        message = _("%(month)s has not ended. Close it on %(day)s or later.")
        raise refusal("month", message, month=month, day=last_day + periods.ONE_DAY)
    periods.check_method()
    if (closed := periods.closed_through()) and closed >= last_day:
        raise refusal("month", _("%(month)s is already closed."), month=month)


def _log(month: date, actor: Any, **fields: Any) -> Closing:
    who = {"user": actor.user, "via": actor.via} if actor else {}
    return Closing.objects.create(month=month.replace(day=1), **who, **fields)
