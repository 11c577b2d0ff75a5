"""The count form. It warns of stock that moved during the count, and of what was not counted."""

from typing import Any

from django.db.models import Max, Sum
from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from inventory import ledger
from inventory.admin.stock.forms import MAX_LINES, DetailsForm
from inventory.admin.stock.views import StockChangeView
from inventory.admin.widgets.display import number
from inventory.models import Balance, Movement, lookup_key


def _name(row: Any) -> str:
    """Names the item, lot and location of a balance or a movement."""
    words = (
        _("%(item)s (lot %(lot)s) in %(location)s") if row.lot else _("%(item)s in %(location)s")
    )
    return words % {"item": row.item, "lot": row.lot, "location": row.location}


def _place(row: Any) -> tuple[int, int, str]:
    return row.item_id, row.location_id, row.lot


def _not_counted(balance: Balance) -> str:
    message = _("%(stock)s was not counted. The books have %(quantity)s.")
    return message % {"stock": _name(balance), "quantity": number(balance.quantity)}


class CountView(StockChangeView):
    # The balances in the counted locations that no line counts.
    uncounted: list[Balance]

    def get_initial(self) -> dict[str, Any]:
        return {"last_movement": Movement.objects.aggregate(last=Max("id"))["last"] or 0}

    def ledger_lines(self, form: DetailsForm) -> list[ledger.Line]:
        zeros = [
            ledger.Line("count", row.item, 0, row.location, lot=row.lot or ledger.NO_LOT)
            for row in self.uncounted
            if self._is_zeroed(row)
        ]
        return super().ledger_lines(form) + zeros

    def save_lines(self, form: DetailsForm) -> dict[str, Any]:
        self.uncounted = self._find_uncounted(form.cleaned_data["scanned_location"])
        result = super().save_lines(form)
        values = form.cleaned_data
        # The ledger keeps what moved after an earlier count on top of it.
        if not values["counted_at"] and values["occurred_on"] in (None, timezone.localdate()):
            result["warnings"] += self._moved_warnings(values["last_movement"])
        result["warnings"] += map(_not_counted, self.uncounted)
        return result

    def form_invalid(self, form: Any) -> HttpResponse:
        # A refusal replaces the list of uncounted stock and its ticks, so that is asked again.
        form.mark_warnings_seen([])
        return super().form_invalid(form)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        if "warnings" in kwargs:
            choices = {_not_counted(row): row for row in self.uncounted}
            kwargs["warnings"] = [text for text in kwargs["warnings"] if text not in choices]
            kwargs["uncounted"] = [
                (row.pk, text, self._is_zeroed(row)) for text, row in choices.items()
            ]
        return super().get_context_data(**kwargs)

    def _is_zeroed(self, balance: Balance) -> bool:
        return str(balance.pk) in self.request.POST.getlist("zero")

    def _find_uncounted(self, scanned_location: str) -> list[Balance]:
        # Someone who came from a list to count chosen items is not counting a whole location.
        if self.request.GET.keys() & {"item", "balance"}:
            return []
        lines = [line.cleaned_data for line in self.lines.filled()]
        # A shelf that was scanned and found empty has no line.
        codes = {lookup_key(line["location"]) for line in lines} | {lookup_key(scanned_location)}
        there = self.scope.balances().filter(location__code_key__in=codes, quantity__gt=0)
        counted: dict[tuple[str, str], set[str]] = {}
        for line in lines:
            place = lookup_key(line["sku"]), lookup_key(line["location"])
            counted.setdefault(place, set()).add(lookup_key(line["lot"]))

        def is_counted(row: Balance) -> bool:
            # A line that leaves out its location or lot counts the only one that fits.
            places = [(row.item.sku_key, code) for code in (row.location.code_key, "")]
            lots = {lookup_key(row.lot or ledger.NO_LOT), ""}
            return any(lots & counted.get(place, set()) for place in places)

        rows = there.select_related("item", "location").order_by("location", "item", "lot")
        return [row for row in rows[: 2 * MAX_LINES] if not is_counted(row)][:MAX_LINES]

    def _moved_warnings(self, last_movement: int | None) -> list[str]:
        if last_movement is None:
            return []
        counts = {_place(movement): movement for movement in self.applied.movements}
        later = Movement.objects.filter(
            id__gt=last_movement, item__in={movement.item_id for movement in counts.values()}
        ).exclude(change=self.applied.change)
        moved = later.values_list("item", "location", "lot").annotate(Sum("quantity")).order_by()
        message = _(
            "Stock moved while you were counting: %(stock)s went from %(then)s to %(now)s."
            " If you counted it before that, enter the time of the count, or count it again."
        )
        return [
            message
            % {
                "stock": _name(count),
                "then": number(count.before - quantity),
                "now": number(count.before),
            }
            for item, location, lot, quantity in moved
            if quantity and (count := counts.get((item, location, lot)))
        ]
