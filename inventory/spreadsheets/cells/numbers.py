"""Numbers as people write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from django.utils.translation import gettext as _

from inventory.models import MAX_QUANTITY, format_quantity
from inventory.spreadsheets.cells.currencies import CURRENCY_MARK, currency_in_cost, may_be_same
from inventory.spreadsheets.cells.text import read_text, to_half_width
from inventory.spreadsheets.problems import CellError, printable

_STEP = Decimal("0.0001")
_FLOAT_NOISE = Decimal("1e-9")
_WITH_UNIT = re.compile(r"([\d., ']{0,30}\d) ?([^\d.,]+)")
AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = (
        rf"[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+|[1-9]\d?(?:{thousands}\d\d)+{thousands}\d{{3}}"
    )
    return re.compile(
        rf"([+-]?)(?={decimal}?\d)({grouped}|\d*)(?:{decimal}(\d*))?([Ee][+-]?\d{{1,3}})?", re.ASCII
    )


_PATTERNS = {"point": _pattern(r"\.", ","), "comma": _pattern(",", r"\.")}


def _readings(text: str) -> dict[str, Decimal]:
    """The text's value under each decimal mark with which it is a valid number."""
    readings = {}
    for mark, pattern in _PATTERNS.items():
        if found := pattern.fullmatch(text):
            sign, whole, fraction, exponent = found.groups("")
            readings[mark] = Decimal(f"{sign}0{re.sub(r'[^0-9]', '', whole)}.{fraction}0{exponent}")
    return readings


def _bare(cell: str) -> str:
    text = CURRENCY_MARK.sub("", to_half_width(read_text(cell)))
    return found[1] if (found := _WITH_UNIT.fullmatch(text)) else text


def decimal_marks_in(cells: Iterable[Any]) -> set[str]:
    """The decimal marks that these cells prove: 12.5 and 1,234,567 a point, 12,5 a comma."""
    marks: set[str] = set()
    for cell in cells:
        if isinstance(cell, str) and not cell.isdigit():
            with suppress(CellError):
                if len(readings := _readings(_bare(cell))) == 1:
                    marks.update(readings)
                elif any(may_be_same(currency_in_cost(cell), code) for code in ("JPY", "GBP")):
                    marks.add("point")
    return marks


def read_days(cell: Any) -> int | None:
    if not (text := to_half_width(read_text(cell))):
        return None
    if found := re.fullmatch(r"(\d{1,3})(?:[.,]0{1,2})? ?(?:d|days?|日間?)?", text, re.I):
        return int(found[1])
    message = _("“%s” is not a number of days. Write a whole number up to 999.")
    raise CellError(message % printable(cell), "map")


def without_unit(cell: Any, unit: str) -> Any:
    """Where the row's unit is kg, "12 kg" is 12; "3 cases" stays as it is, and is refused."""
    if not unit or not isinstance(cell, str) or cell[-1:].isdigit():
        return cell
    found = _WITH_UNIT.fullmatch(to_half_width(cell.strip()))
    return found[1] if found and found[2].casefold() == to_half_width(unit).casefold() else cell


class NumberReader:
    """Reads the numbers of one file, which has one decimal mark."""

    def __init__(self, *, stated: str, marks: set[str], comma_separated: bool) -> None:
        self._stated = stated
        self._mark = next(iter(marks)) if len(marks) == 1 else ""
        # Where the comma is the decimal mark, spreadsheets separate cells with semicolons.
        self._point_is_decimal = comma_separated and not marks
        self.assumed_point = ""
        self.rounded_cost = False

    def quantity(self, cell: Any) -> Decimal | None:
        value = self._read(cell, money=False)
        if value is None or value == (rounded := _round(value)):
            return value
        if abs(value - rounded) > _FLOAT_NOISE:
            raise CellError(_("“%s” has more than 4 decimal places. Round it.") % printable(cell))
        return rounded

    def cost(self, cell: Any) -> Decimal | None:
        """Round a cost to 4 places. Unlike a quantity, it is often the result of a division."""
        value = self._read(cell, money=True)
        if value is None or value == (rounded := _round(value)):
            return value
        self.rounded_cost |= abs(value - rounded) > _FLOAT_NOISE
        return rounded

    def _read(self, cell: Any, *, money: bool) -> Decimal | None:
        if isinstance(cell, int | float):
            value = Decimal(f"{cell:.15g}")
        elif isinstance(cell, str) and cell.isascii() and cell.isdigit():
            value = Decimal(cell)
        elif text := to_half_width(read_text(cell)):
            value = self._choose(CURRENCY_MARK.sub("", text) if money else text, printable(cell))
        else:
            return None
        if not value.is_finite() or value > MAX_QUANTITY:
            message = _("“%s” is too large: a number has at most 11 digits before the point.")
            raise CellError(message % printable(cell))
        if value < -_FLOAT_NOISE:
            raise CellError(_("“%s” is negative. Write 0 or more.") % printable(cell))
        return value.copy_abs()

    def _choose(self, text: str, cell: str) -> Decimal:
        readings = _readings(text)
        if not readings:
            message = _("“%s” is not a number. Write the number alone, or leave the cell blank.")
            raise CellError(message % cell)
        if self._stated:
            if self._stated not in readings:
                message = _("“%s” does not have the decimal mark that you chose.")
                raise CellError(message % cell, "decimal_mark")
            return readings[self._stated]
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if self._mark:
            return readings[self._mark]
        if self._point_is_decimal and "." in text:
            self.assumed_point = text
            return readings["point"]
        message = _("“%(value)s” could be %(low)s or %(high)s. Say which the decimal mark is.")
        low, high = map(format_quantity, sorted(readings.values()))
        raise CellError(message % {"value": cell, "low": low, "high": high}, "decimal_mark")


def _round(value: Decimal) -> Decimal:
    return value.quantize(_STEP, ROUND_HALF_UP)
