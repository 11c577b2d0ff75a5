"""How the ledger refuses: every problem at once, each with its place and what to do."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from itertools import islice
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from inventory.limits import DAY_VALIDATORS
from inventory.models import format_quantity, to_quantity

_MOST_LISTED = 10


@dataclass(frozen=True)
class Problem:
    message: str
    field: str = ""
    line: int | None = None  # An index into the lines given, from 0.

    def __str__(self) -> str:
        if self.line is None:
            return self.message
        return fill(_("Line %(line)s: %(message)s"), line=self.line + 1, message=self.message)


class LedgerError(Exception):
    """Nothing was changed, for these reasons."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class NotFound(LedgerError):
    """The item, location or change that an operation is about does not exist."""


class Problems(list[Problem]):
    @contextmanager
    def collect(self, line: int | None = None, field: str | None = None) -> Iterator[None]:
        """Keep the problems of a refusal, as those of this line, and of this field if given."""
        try:
            yield
        except LedgerError as error:
            self.extend(
                replace(each, line=line, field=field or each.field) for each in error.problems
            )

    def raise_any(self) -> None:
        if self:
            raise LedgerError(*sorted(self, key=lambda problem: problem.line or 0))


def fill(message: str, /, **values: Any) -> str:
    return message % {
        name: format_quantity(value) if isinstance(value, Decimal) else value
        for name, value in values.items()
    }


def refusal(field: str, message: str, /, **values: Any) -> LedgerError:
    return LedgerError(Problem(fill(message, **values), field))


def listing(choices: Iterable[Any]) -> str:
    texts = [str(choice) for choice in islice(choices, _MOST_LISTED + 1)]
    return ", ".join(texts[:_MOST_LISTED]) + (", …" if len(texts) > _MOST_LISTED else "")


def check_length(model: Any, field: str, text: str) -> None:
    if len(text) > (most := model._meta.get_field(field).max_length):
        raise refusal(field, _("Use at most %(most)s characters."), most=most)


def check_day(field: str, day: date | None) -> None:
    try:
        for validate in DAY_VALIDATORS if day else ():
            validate(day)
    except ValidationError as error:
        raise LedgerError(Problem(error.messages[0], field)) from None


def read_quantity(field: str, value: Any, *, allow_zero: bool = False) -> Decimal:
    try:
        quantity = to_quantity(value)
    except ValidationError as error:
        raise LedgerError(Problem(error.messages[0], field)) from None
    if quantity < 0 and allow_zero:
        raise refusal(field, _("Give 0 or more."))
    if quantity <= 0 and not allow_zero:
        raise refusal(field, _("Give more than 0; the action says which way stock moves."))
    return quantity
