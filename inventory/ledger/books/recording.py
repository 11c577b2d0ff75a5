"""What the books do when something is written: keep replaced costs, and value new movements."""

from collections.abc import Collection, Iterable, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from django.db import connection, transaction
from django.db.models import Exists, OuterRef
from django.db.models.signals import pre_save
from django.dispatch import receiver

from inventory.chunks import chunks
from inventory.ledger.books import checkpoints
from inventory.ledger.books.valuation import as_money, is_plain, set_plain_value
from inventory.ledger.storage import periods
from inventory.ledger.storage.locks import lock_items, share_ledger
from inventory.ledger.storage.sql import insert_rows
from inventory.ledger.storage.unit_of_work import StockUnitOfWork
from inventory.models import Change, Edit, Item, PastCost, QuantityField, day_of


def value_new(work: StockUnitOfWork) -> None:
    """Set `value` on the movements that were just written, and keep the checkpoints right."""
    movements, today = work.movements, work.today
    first_days: dict[int, date] = {}
    # An item's first write in a month also makes last month's checkpoint, so no worker is needed.
    replayed = set(work.idle) if movements else set()
    for movement in movements:
        pk, day = movement.item_id, movement.occurred_on
        first_days[pk] = min(day, first_days.get(pk, day))
        if day == today and is_plain(movement):
            set_plain_value(movement, movement.item.unit_cost)
        else:
            replayed.add(pk)
    checkpoints.drop(first_days)
    last_day = max([today, *(movement.occurred_on for movement in movements)])
    values: dict[int, int | None] = {}
    for ids in chunks(replayed):
        values |= checkpoints.bring_up_to_date(ids, last_day).values
    for movement in movements:
        if movement.item_id in replayed:
            movement.value = as_money(values.get(movement.pk))


def keep_edited_costs(change: Change, edits: Iterable[Any]) -> None:
    """An edit of a cost counts from today. Its undo counts from the same day, if that is open."""
    edits = [e for e in edits if e.field == "unit_cost" and e.subject == Edit.Subject.ITEM]
    if not edits:
        return
    old_costs = {edit.item_id: None if edit.old is None else Decimal(edit.old) for edit in edits}
    day = periods.today()
    if original := change.undoes:
        day = periods.open_day(day_of(original.at))
        for pk in _forget_first_costs([e.item_id for e in edits if e.new is None], original):
            del old_costs[pk]
    _keep_replaced_costs(old_costs, day)


def extend_first_costs() -> None:
    """After a reopening, let first costs reach back over the days that are open again."""
    first_open = _first_open_day()
    earlier = PastCost.objects.filter(item=OuterRef("item"), pk__lt=OuterRef("pk"))
    firsts = PastCost.objects.filter(~Exists(earlier), unit_cost=None, replaced_on__gt=first_open)
    checkpoints.drop(dict.fromkeys(firsts.values_list("item_id", flat=True), first_open))
    if first_open == date.min:
        firsts.delete()
    else:
        firsts.update(replaced_on=first_open)


def _forget_first_costs(item_ids: Iterable[int], original: Change) -> set[int]:
    """Give the locked items whose first cost `original` set, and take it out of their past.

    A first cost stays in the past once a month has been closed with it.
    """
    first_open, forgotten = _first_open_day(), set()
    for ids in chunks(item_ids):
        history = PastCost.objects.filter(item__in=ids)
        edited_before = Edit.objects.filter(
            item__in=ids,
            field="unit_cost",
            subject=Edit.Subject.ITEM,
            change__lt=original,
            change__undoes=None,
            change__undone_by=None,
        )
        # `Item.save()` leaves no edit, only the cost that it replaced.
        saved_before = history.filter(replaced_on__lt=day_of(original.at)).exclude(unit_cost=None)
        firsts = set(ids).difference(
            edited_before.values_list("item_id", flat=True),
            saved_before.values_list("item_id", flat=True),
        )
        if first_open != date.min:
            still_open = history.filter(unit_cost=None, replaced_on__gte=first_open)
            firsts &= set(still_open.values_list("item_id", flat=True))
        PastCost.objects.filter(item__in=firsts).delete()
        forgotten |= firsts
    checkpoints.drop(dict.fromkeys(forgotten, first_open))
    return forgotten


def _first_open_day() -> date:
    closed = periods.closed_through()
    return closed + periods.ONE_DAY if closed else date.min


def _keep_replaced_costs(old_costs: Mapping[int, Decimal | None], day: date) -> None:
    """These locked items have another cost from this day on.

    A first cost also holds for the days before, as far back as they are open.
    """
    first_open = _first_open_day()
    had_one: set[int] = set()
    for ids in chunks(old_costs):
        history = PastCost.objects.filter(item__in=ids)
        had_one.update(history.exclude(unit_cost=None).values_list("item_id", flat=True))
        # An undo reaches back to its original's day, and what came between was undone before it.
        history.filter(replaced_on__gt=day).delete()
    days = {
        pk: first_open if cost is None and pk not in had_one else day
        for pk, cost in old_costs.items()
    }
    as_day, as_cost = connection.ops.adapt_datefield_value, QuantityField().get_db_prep_value
    rows = (
        (pk, as_day(days[pk]), as_cost(cost, connection))
        for pk, cost in old_costs.items()
        if days[pk] != date.min
    )
    insert_rows(PastCost, ["item_id", "replaced_on", "unit_cost"], rows)
    checkpoints.drop(days)


@receiver(pre_save, sender=Item)
def _keep_cost_of_saved_item(
    instance: Item, update_fields: Collection[str] | None, raw: bool, **kwargs: Any
) -> None:
    """For programs that call `Item.save()` themselves. The ledger does not."""
    if raw or instance._state.adding or "unit_cost" not in (update_fields or ()):
        return
    with transaction.atomic():
        share_ledger()
        stored = lock_items([instance.pk]).get(instance.pk)
        if stored and stored.unit_cost != instance.unit_cost:
            _keep_replaced_costs({stored.pk: stored.unit_cost}, periods.today())
