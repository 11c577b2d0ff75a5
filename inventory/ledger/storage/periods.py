"""Months, which of them are closed, and the costing method that they were closed with."""

from calendar import monthrange
from datetime import date, datetime, timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inventory.ledger.errors import check_day, refusal
from inventory.models import Closing, day_of

METHOD_NAMES = {
    "standard": gettext_lazy("standard cost"),
    "moving_average": gettext_lazy("moving average"),
    "fifo": gettext_lazy("first in, first out"),
    "last_purchase": gettext_lazy("last purchase price"),
}
ONE_DAY = timedelta(1)
# A scanner's or a host's clock may run a little ahead of ours.
_CLOCK_SKEW = timedelta(minutes=1)


def method() -> str:
    return settings.COSTING


def today() -> date:
    return day_of(timezone.now())


def month_end(day: date) -> date:
    return day.replace(day=monthrange(day.year, day.month)[1])


def end_of_month_before(day: date) -> date:
    return day.replace(day=1) - ONE_DAY


def parse_month(text: str) -> date:
    """The first day of a month that is written like 2026-11."""
    try:
        month = datetime.strptime(text.strip(), "%Y-%m").date()
    except ValueError:
        raise refusal("month", _("Give the month as YYYY-MM, such as 2026-03.")) from None
    check_day("month", month)
    return month


def closed_through() -> date | None:
    """The last day that is closed."""
    return Closing.objects.order_by("-id").values_list("closed_through", flat=True).first()


def check_method() -> None:
    """Refuse to give figures by a method that would alter a closed month."""
    latest = Closing.objects.order_by("-id").first()
    if latest and latest.closed_through and latest.method != method():
        message = _(
            "COSTING is %(new)s, but the months through %(month)s were closed with %(old)s."
            " Set COSTING back to %(old)s. To value all of history anew, first reopen the"
            " earliest month with close_month --reopen."
        )
        month = f"{latest.closed_through:%Y-%m}"
        raise refusal("", message, new=method(), old=latest.method, month=month)


def check_date(occurred_on: date | None = None, counted_at: datetime | None = None) -> None:
    """Refuse the future and a closed month. To rely on it, hold the ledger's lock."""
    if counted_at:
        check_day("counted_at", counted_at.date())
        if timezone.is_naive(counted_at):
            raise refusal("counted_at", _("Give the time with its time zone."))
        if counted_at > timezone.now() + _CLOCK_SKEW:
            message = _("That time is in the future: it is now %(now)s. Give an earlier one.")
            raise refusal("counted_at", message, now=f"{timezone.localtime():%Y-%m-%d %H:%M %z}")
        day = min(day_of(counted_at), today())
        if occurred_on and occurred_on != day:
            message = _("This count was made on %(day)s, but the change is dated %(other)s.")
            message += " " + _("Give the same day, or only the time.")
            raise refusal("counted_at", message, day=day, other=occurred_on)
        check_open("counted_at", day)
    elif occurred_on:
        check_day("occurred_on", occurred_on)
        if occurred_on > today():
            message = _(
                "%(day)s is in the future: today is %(today)s."
                " Book it on the day, and until then use a hold."
            )
            raise refusal("occurred_on", message, day=occurred_on, today=today())
        check_open("occurred_on", occurred_on)


def check_open(field: str, day: date) -> None:
    if (closed := _closed_if_needed(day)) and day <= closed:
        message = _(
            "%(day)s is in a closed month. Date it %(first)s or later,"
            " or ask a manager to reopen %(month)s."
        )
        raise refusal(field, message, day=day, first=closed + ONE_DAY, month=f"{day:%Y-%m}")


def open_day(day: date) -> date:
    """The day of a correction: that of what it corrects if that is open, else today."""
    closed = _closed_if_needed(day)
    return today() if closed and day <= closed else day


def _closed_if_needed(day: date) -> date | None:
    """Only a month that has ended can be closed, which spares ordinary writes a query."""
    return closed_through() if day <= end_of_month_before(today()) else None
