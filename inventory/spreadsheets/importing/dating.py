"""Counts that were made earlier: what the books held then, and what has happened since."""

from collections.abc import Collection
from decimal import Decimal
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from inventory.ledger.storage.timeline import Timeline, moment_of
from inventory.spreadsheets.options import Options
from inventory.spreadsheets.problems import CellError


class CountTime:
    def __init__(self, options: Options) -> None:
        self._counted_at = options.counted_at
        self._moment = moment_of(options.occurred_on, options.counted_at)
        self._timeline = Timeline((), self._moment.day)

    def note(self) -> str:
        message = _("The counts are as of %s. What moved after that stays on top of them.")
        if self._counted_at:
            return message % f"{timezone.localtime(self._counted_at):%Y-%m-%d %H:%M}"
        return message % (_("the end of %s") % self._moment.day)

    def load(self, item_ids: Collection[int]) -> None:
        """Read the movements of these items, in place of those loaded before."""
        self._timeline = Timeline(item_ids, self._moment.day)

    def as_it_was(self, balance: Any) -> Any:
        since = self._timeline.since(_place(balance), self._moment)
        # Without `moved_at`, a later movement does not make the preview stale.
        return balance._replace(quantity=balance.quantity - since, moved_at=None)

    def has_later_count(self, balance: Any) -> bool:
        return self._timeline.next_count(_place(balance), self._moment) is not None

    def check_covers_what_left(self, balance: Any, counted: Decimal) -> None:
        """`balance` is as it was. The ledger refuses this too, but only when saving."""
        if counted >= balance.quantity:
            return
        place = _place(balance)
        now = counted + self._timeline.since(place, self._moment)
        lowest = self._timeline.lowest(place, now, self._moment)
        if lowest and lowest[0] < 0:
            message = _(
                "More than this was taken after the count, so stock would be below zero on %s."
                " Check the quantity and the date."
            )
            raise CellError(message % lowest[1])


def _place(balance: Any) -> tuple[int, int, str]:
    return balance.item_id, balance.location_id, balance.lot
