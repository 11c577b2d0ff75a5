"""Dates as people write them."""

import calendar
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from inventory.spreadsheets.cells.text import BLANK_WORDS, read_text, to_half_width
from inventory.spreadsheets.problems import CellError, printable

ORDERS = ("dmy", "mdy", "ymd")
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_TIME = re.compile(r"[ t]\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m|z|[+-]\d\d:?\d\d)?$")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? | ?\([月火水木金土日]\)$")
_ERA = re.compile(r"^(令和|r|平成|h) ?(\d{1,2}|元)(?=[年./-])")
_ERA_STARTS = {"令和": 2018, "r": 2018, "平成": 1988, "h": 1988}
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
_SERIALS = range(32874, 73051)  # 1990 to 2099: any other number is more likely something else.


class DateReader:
    """Reads one column, whose dates have one order of day, month and year."""

    def __init__(self, cells: Iterable[Any], *, stated: str, epoch: datetime) -> None:
        self._epoch = epoch
        self.read_a_month = False
        self._stated = stated
        self._orders = set(ORDERS)
        for cell in cells:
            with suppress(CellError):
                self._orders &= set(self._readings(cell) or ORDERS)

    def __call__(self, cell: Any) -> date | None:
        readings = self._readings(cell)
        if readings is None:
            return None
        orders = {self._stated} if self._stated else self._orders or set(ORDERS)
        days = sorted({day for order, day in readings.items() if order in orders})
        if len(days) == 1:
            return days[0]
        if days:
            message = _("“%(value)s” could be %(days)s. Say the order of day, month and year.")
            values = {"value": printable(cell), "days": _(" or ").join(map(str, days))}
            raise CellError(message % values, "date_order")
        if readings:
            message = _("“%s” is not a date in the order that you chose.")
            raise CellError(message % printable(cell), "date_order")
        message = _("“%s” is not a date. Write it like 2027-03-31, or leave the cell blank.")
        raise CellError(message % printable(cell))

    def _readings(self, cell: Any) -> dict[str, date] | None:
        """The cell's date under each order in which it is valid; None if it is blank."""
        if isinstance(cell, date):
            return _certain(cell.year, cell.month, cell.day) if cell.year > 1904 else {}
        text = to_half_width(read_text(cell)).casefold()
        if not text or text in BLANK_WORDS:
            return None
        if re.fullmatch(r"\d{5}(\.\d+)?", text):
            if int(text[:5]) not in _SERIALS:
                return {}
            day = self._epoch + timedelta(days=int(text[:5]))
            return _certain(day.year, day.month, day.day)
        if re.fullmatch(r"\d{4}\.1", text):
            message = _(
                "“%s” could be January or October, since a spreadsheet drops the last zero of"
                " 2027.10. Write it like 2027-01 or 2027-10."
            )
            raise CellError(message % printable(cell))
        text = _ORDINAL.sub("", _WEEKDAY.sub("", _TIME.sub("", text)))
        text = _ERA.sub(lambda era: str(_ERA_STARTS[era[1]] + int(era[2].replace("元", "1"))), text)
        if re.match(r"[01]?\d年", text):  # Probably a Japanese era year, without its era.
            return {}
        text = re.sub(r"^(\d\d)年", r"20\1年", text)
        text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
        parts = re.findall(r"[0-9]+|[^0-9 ,./年月日-]+", text)
        if not all(p in _MONTH_NUMBERS or re.fullmatch(r"[0-9]{1,2}|[0-9]{4}", p) for p in parts):
            return {}
        if len(parts) == 2:
            return self._end_of_month(parts)
        return _three_parts(parts) if len(parts) == 3 else {}

    def _end_of_month(self, parts: list[str]) -> dict[str, date]:
        """Read a year and month as the month's last day, as on food and medicine."""
        year, month = parts if _is_year(parts[0]) else parts[::-1]
        number = _MONTH_NUMBERS.get(month) or int(month)
        if not _is_year(year) or not 1 <= number <= 12 or int(year) < 1900:
            return {}
        self.read_a_month = True
        return _certain(int(year), number, calendar.monthrange(int(year), number)[1])


def _three_parts(parts: list[str]) -> dict[str, date]:
    readings = {}
    named = any(part in _MONTH_NUMBERS for part in parts)
    for order in ORDERS:
        year, month, day = (parts[order.index(letter)] for letter in "ymd")
        if not (year.isdigit() and day.isdigit()) or len(year) == 1 or len(day) > 2:
            continue
        # Excel's 31-Mar-27 starts with the day.
        if named and order == "ymd" and len(year) == 2:
            continue
        with suppress(ValueError):
            number = _MONTH_NUMBERS.get(month) or int(month)
            readings[order] = date(int(year) + (2000 if len(year) == 2 else 0), number, int(day))
    if readings and (named or _is_year(parts[0])):
        # It can mean one day only, and says nothing of the column's other dates.
        return dict.fromkeys(ORDERS, next(iter(readings.values())))
    return readings


def _is_year(part: str) -> bool:
    return len(part) == 4 and part.isdigit()


def _certain(year: int, month: int, day: int) -> dict[str, date]:
    return dict.fromkeys(ORDERS, date(year, month, day))


def read_moment(cell: Any) -> datetime | None:
    """The time that an export carries."""
    if not (text := read_text(cell)):
        return None
    try:
        moment = datetime.fromisoformat(text)
        moment = moment if timezone.is_aware(moment) else timezone.make_aware(moment)
        return timezone.localtime(moment)
    except (ValueError, OverflowError):
        message = _("“%s” is not the time of an export. Leave this column as it was exported.")
        raise CellError(message % printable(cell)) from None
