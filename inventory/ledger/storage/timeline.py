"""What happened to some items' balances from a day on, for a change that is dated back to it."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import NamedTuple

from inventory.chunks import chunks
from inventory.ledger.storage import periods
from inventory.models import Action, Movement, day_of

#: A balance: the ids of its item and location, and its lot.
Place = tuple[int, int, str]


class Moment(NamedTuple):
    """When a movement happened. Within a day, that is when it was counted or else booked."""

    day: date
    time: datetime = datetime.max.replace(tzinfo=UTC)


class Past(NamedTuple):
    id: int
    change_id: int
    moment: Moment
    quantity: Decimal
    is_standing_count: bool


def moment_of(occurred_on: date | None, counted_at: datetime | None) -> Moment:
    """Without a time, it comes after all that is booked on its day."""
    if counted_at:
        return Moment(min(day_of(counted_at), periods.today()), counted_at)
    return Moment(occurred_on or periods.today())


class Timeline:
    def __init__(self, item_ids: Iterable[int], first_day: date) -> None:
        self.first_day = first_day
        self.movements: dict[Place, list[Past]] = defaultdict(list)
        for ids in chunks(item_ids):
            self._load(ids)

    def since(self, place: Place, moment: Moment) -> Decimal:
        """How much the balance has gone up or down after this moment."""
        later = (each.quantity for each in self.movements.get(place, ()) if each.moment > moment)
        return sum(later, Decimal(0))

    def next_count(self, place: Place, moment: Moment) -> Past | None:
        movements = self.movements.get(place, ())
        counts = (each for each in movements if each.is_standing_count and each.moment > moment)
        return min(counts, key=lambda count: (count.moment, count.id), default=None)

    def day_ends(self, place: Place, now: Decimal, days: Iterable[date]) -> dict[date, Decimal]:
        """The balance at the end of these days and of those on which it moved, oldest first."""
        moved = dict.fromkeys(days, Decimal(0))
        for each in self.movements.get(place, ()):
            moved[each.moment.day] = moved.get(each.moment.day, 0) + each.quantity
        ends = {}
        for day in sorted(moved, reverse=True):
            ends[day], now = now, now - moved[day]
        return dict(reversed(ends.items()))

    def lowest(self, place: Place, now: Decimal, moment: Moment) -> tuple[Decimal, date] | None:
        """The lowest day's end that a movement at this moment would change, with its day."""
        count = self.next_count(place, moment)
        last_day = count.moment.day if count else date.max
        ends = self.day_ends(place, now, [moment.day]).items()
        return min(((end, day) for day, end in ends if moment.day <= day < last_day), default=None)

    def _load(self, item_ids: list[int]) -> None:
        stored = Movement.objects.filter(item__in=item_ids, occurred_on__gte=self.first_day)
        rows = stored.values_list(
            *("id", "change_id", "item_id", "location_id", "lot", "action", "quantity"),
            *("origin_id", "occurred_on", "at", "counted_at"),
            named=True,
        )
        undone = {row.origin_id for row in rows if row.action == Action.UNDO}
        moments = {row.id: Moment(row.occurred_on, row.counted_at or row.at) for row in rows}
        for row in rows:
            moment, is_count = moments[row.id], row.action == Action.COUNT
            # An undo or a restatement moved no goods: it corrects what happened at its origin.
            origin = moments.get(row.origin_id) if is_count or row.action == Action.UNDO else None
            if origin and origin.day == moment.day:
                moment = origin
            stands = is_count and not row.origin_id and row.id not in undone
            past = Past(row.id, row.change_id, moment, row.quantity, stands)
            self.movements[row.item_id, row.location_id, row.lot].append(past)


def moved_since(
    item_ids: Iterable[int], occurred_on: date | None = None, counted_at: datetime | None = None
) -> dict[Place, Decimal]:
    """What has moved after a count of that day or time. Take it off a balance to get it as then."""
    moment = moment_of(occurred_on, counted_at)
    timeline = Timeline(item_ids, moment.day)
    return {place: timeline.since(place, moment) for place in timeline.movements}
