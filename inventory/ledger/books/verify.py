"""Checking the checkpoints and the closed months against a replay from the very start."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date

from inventory.chunks import chunks
from inventory.ledger.books.loading import Books, MonthEnd
from inventory.ledger.books.valuation import as_money
from inventory.ledger.errors import LedgerError
from inventory.ledger.storage import periods
from inventory.models import Checkpoint, Closing, Item, format_quantity
from inventory.models.quantity import from_scaled

_ITEMS_AT_ONCE = 200


def discrepancies() -> Iterator[str]:
    try:
        periods.check_method()
    except LedgerError as error:
        yield str(error)
        return
    closings = _standing_closings()
    last_month = periods.end_of_month_before(periods.today())
    quantities: Counter[date] = Counter()
    values: Counter[date] = Counter()
    for ids in chunks(
        list(Item.objects.order_by("pk").values_list("pk", flat=True)), _ITEMS_AT_ONCE
    ):
        stored = list(Checkpoint.objects.filter(item__in=ids, method=periods.method()))
        last_day = max([last_month, *closings, *(each.day for each in stored)])
        books = Books(ids, date.min, last_day)
        replayed: list[MonthEnd] = []
        for day in closings:
            replayed += books.checkpoints(day)
            books.run_through(day)
            pools = [pool for pk in ids if (pool := books.pools[pk]).quantity > 0]
            quantities[day] += sum(pool.quantity for pool in pools)
            values[day] += sum(pool.value for pool in pools)
        replayed += books.checkpoints(last_day)
        yield from _compare(stored, replayed)
    still_closed = _standing_closings()
    for day, closing in closings.items():
        quantity = format_quantity(from_scaled(quantities[day]))
        value = format_quantity(as_money(values[day]))
        if still_closed.get(day) == closing and (quantity, value) != (
            closing.quantity,
            closing.value,
        ):
            yield (
                f"{day:%Y-%m} was closed with {closing.quantity} units worth {closing.value},"
                f" but its movements give {quantity} worth {value}."
            )


def _standing_closings() -> dict[date, Closing]:
    """By their last day, oldest first."""
    standing: dict[date, Closing] = {}
    for closing in Closing.objects.order_by("id"):
        last_day = closing.closed_through or date.min
        standing = {day: each for day, each in standing.items() if day <= last_day}
        if not closing.reopened:
            standing[last_day] = closing
    return standing


def _compare(stored: list[Checkpoint], replayed: list[MonthEnd]) -> Iterator[str]:
    def contents(checkpoints: Iterable[Checkpoint | MonthEnd]) -> dict[tuple[int, date], object]:
        return {(c.item_id, c.day): (c.state, c.movement_values) for c in checkpoints}

    kept, right = contents(stored), contents(replayed)
    latest = {each.item_id: each for each in sorted(stored, key=lambda each: each.day)}
    for pk, day in sorted(kept.keys() | right.keys()):
        if pk not in latest or day > latest[pk].day or kept.get((pk, day)) == right.get((pk, day)):
            continue
        # Otherwise a back-dated change has dropped it since it was read.
        if current := Checkpoint.objects.filter(pk=latest.pop(pk).pk).first():
            yield (
                f"{current.item.sku}: its checkpoint of {day:%Y-%m} does not match its movements."
                " verify_ledger --rebuild-checkpoints makes them anew."
            )
