"""What a project declares for approval: what a write measures, and how a person is shown it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.template.defaultfilters import floatformat
from django.utils.translation import gettext_lazy as _

#: Amounts by the name of their measure. None is an unknown amount, which is over any limit.
Amounts = Mapping[str, Decimal | None]
MeasureFunction = Callable[[Any], Mapping[str, Decimal | float | None]]


@dataclass(frozen=True)
class Measure:
    name: str
    label: Any
    #: A user without this permission is told no amount or limit of this measure.
    permission: str | None = None
    #: Words a limit for its reader, such as with a currency.
    formatter: Callable[[Decimal], str] | None = None

    def format(self, limit: Decimal) -> str:
        return self.formatter(limit) if self.formatter else floatformat(limit, "-2g")

    def is_shown_to(self, user: Any) -> bool:
        return self.permission is None or user.has_perm(self.permission)


WRITES = Measure("writes", _("Number of changes"))


@dataclass(frozen=True)
class ProposedWrite:
    """What a tool's `review` function is given."""

    #: Who asked. None if that user has been deleted.
    user: Any
    arguments: Mapping[str, Any]
    #: The view's result. For a tool that previews arguments only: `target`, if there is one.
    result: Mapping[str, Any]
    measures: Amounts


class Quoted(str):
    """Text that the model wrote. The page sets it apart, so that it cannot pass for ours."""

    __slots__ = ()
    is_quoted = True


@dataclass(frozen=True)
class ReviewRow:
    """One thing that changes, such as a line of an order."""

    title: Any
    detail: Any = ""
    #: Each is (label, value), or (label, before, after).
    facts: Sequence[Sequence[Any]] = ()


@dataclass(frozen=True)
class Review:
    """A write as the approval page shows it. Any value may be `Quoted`."""

    summary: Any
    #: (label, value) pairs that stand out at the top, such as a sum of money.
    totals: Sequence[tuple[Any, Any]] = ()
    warnings: Sequence[Any] = ()
    rows: Sequence[ReviewRow] = ()
    #: (label, text) pairs of what the model wrote, such as a reason.
    quotes: Sequence[tuple[Any, str]] = ()
    #: Keeps the view's error messages, which are written for the requester, from this viewer.
    hides_errors: bool = False


#: Takes the write and the user who looks. Raises PermissionDenied if they may not see it.
ReviewFunction = Callable[[ProposedWrite, Any], Review]
