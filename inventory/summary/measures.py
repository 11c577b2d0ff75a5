"""What is totalled, as SQL over one row that both databases understand. `@` stands for the row."""

from decimal import localcontext
from typing import Any, NamedTuple

from django.db.models import F, Func, QuerySet

from inventory.models import QuantityField

PLACES = 4  # Of a stored quantity.
_LIMB = 5

_SHORTFALL = "(@.reorder_point - @.sellable + @.reserved - @.on_order)"
_STEP = f"coalesce(nullif(@.reorder_quantity, 0), @.pack_size, @.smallest_pack, {10**PLACES})"
# With no pack, 1 is the smallest stored quantity, and so rounds nothing.
_PACK = "coalesce(@.pack_size, @.smallest_pack, 1)"


def _suggested(shortfall: str) -> str:
    steps = f"(({shortfall} / {_STEP} + 1) * {_STEP})"
    wanted = f"(CASE WHEN @.min_order > {steps} THEN @.min_order ELSE {steps} END)"
    return f"(({wanted} + {_PACK} - 1) / {_PACK} * {_PACK})"


_SUGGESTED = _suggested(_SHORTFALL)


class _Suggested(Func):
    """The triggers' formula, with an expression as the shortfall."""

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> Any:
        shortfall, item_id = self.get_source_expressions()
        sql, params = compiler.compile(shortfall)
        table = compiler.compile(item_id)[0].rpartition(".")[0]
        parts = _suggested("CAST(? AS bigint)").replace("@", table).split("?")
        return sql.join(parts), [*params] * (len(parts) - 1)


def suggested_quantity(shortfall: Any = None) -> Func:
    """The fewest reorder quantities (else packs, else units) that are more than the shortfall,
    raised to the minimum order and then to whole packs.

    It annotates `Scope.items()`. The shortfall is 0 or more: by default, to the reorder point.
    """
    if shortfall is None:
        shortfall = F("reorder_point") - F("seen_available") - F("seen_on_order")
    return _Suggested(shortfall, F("pk"), output_field=QuantityField())


def as_if_none_held(items: QuerySet[Any]) -> QuerySet[Any]:
    """The items to reorder, with `suggested`, if there were no stock and no holds."""
    to_reorder = items.filter(active=True, reorder_point__isnull=False)
    return to_reorder.annotate(suggested=suggested_quantity(F("reorder_point")))


def corrected(totals: dict[str, Any], old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """The `totals`, with what some items added to them (`old`) replaced by `new`."""
    with localcontext(prec=60):
        return totals | {name: totals[name] - old[name] + new[name] for name in new}


class Term(NamedTuple):
    """Each row adds `amount * 10 ** exponent` to a measure, or to one subject of it."""

    measure: str
    exponent: int
    amount: str
    subject: str = "''"

    def values(self, row: str, sign: str = "") -> str:
        sql = f"'{self.measure}', {self.subject}, {self.exponent}, {sign}({self.amount})"
        return sql.replace("@", row)


def _when(condition: str, amount: str = "1") -> str:
    return f"CASE WHEN {condition} THEN {amount} ELSE 0 END"


def _cost(measure: str, condition: str, quantity: str) -> list[Term]:
    """Long multiplication, since a quantity times a cost can overflow SQLite's integers."""

    def limbs(number: str) -> list[str]:
        base = 10**_LIMB
        return [f"({number} % {base})", f"({number} / {base} % {base})", f"({number} / {base**2})"]

    left, right = limbs(quantity), limbs("@.unit_cost")
    terms = []
    for column in range(5):
        amount = " + ".join(
            f"{left[i]} * {right[column - i]}" for i in range(3) if 0 <= column - i < 3
        )
        exponent = column * _LIMB - 2 * PLACES
        terms.append(Term(measure, exponent, _when(f"{condition} AND @.unit_cost > 0", amount)))
    return terms


TERMS = {
    "inventory_item": [
        Term("items", 0, "1"),
        Term("active_items", 0, _when("@.active")),
        Term("items_in_stock", 0, _when("@.on_hand > 0")),
        Term("uncosted_items", 0, _when("@.on_hand > 0 AND @.unit_cost IS NULL")),
        Term("units", -PLACES, "@.on_hand"),
        Term("expired_units", -PLACES, "@.expired"),
        Term("blocked_units", -PLACES, "@.blocked"),
        *_cost("value", "@.on_hand > 0", "@.on_hand"),
        Term("reorder_items", 0, _when("@.needs_reorder")),
        Term("reorder_uncosted_items", 0, _when("@.needs_reorder AND @.unit_cost IS NULL")),
        Term("reorder_units", -PLACES, _when("@.needs_reorder", _SUGGESTED)),
        *_cost("reorder_cost", "@.needs_reorder", _SUGGESTED),
        Term("category", 0, "1", "@.category"),
        Term("supplier", 0, "1", "@.supplier"),
    ],
    "inventory_balance": [Term("location", -PLACES, "@.quantity", "CAST(@.location_id AS text)")],
}
