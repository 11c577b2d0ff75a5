"""Exact decimals on every database. SQLite's own are floats, so ours are stored as integers."""

from decimal import Decimal, InvalidOperation
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import models
from django.db.backends.signals import connection_created
from django.db.models.expressions import register_combinable_fields
from django.dispatch import receiver
from django.utils.translation import gettext_lazy as _

DIGITS, PLACES = 15, 4
MAX_QUANTITY = Decimal("99999999999.9999")
_STEP = Decimal("0.0001")


def from_scaled(number: int, places: int = PLACES) -> Decimal:
    """The decimal that `number` stands for, with no trailing zeros and no rounding."""
    while places and number % 10 == 0:
        number, places = number // 10, places - 1
    return Decimal(f"{number}e-{places}") if places else Decimal(number)


def to_quantity(value: Any) -> Decimal:
    """Read a number or numeric string; refuse what cannot be stored exactly."""
    try:
        number = value if isinstance(value, Decimal) else Decimal(str(value))
    except (InvalidOperation, ValueError):
        number = Decimal("NaN")
    if not number.is_finite():
        raise ValidationError(_("Enter a number, such as 12 or 0.25."), code="invalid")
    if number.copy_abs() > MAX_QUANTITY:
        raise ValidationError(_("Use at most 11 digits before the decimal point."), code="large")
    if number != number.quantize(_STEP):
        raise ValidationError(_("Use at most 4 digits after the decimal point."), code="fine")
    return from_scaled(int(number.scaleb(PLACES)))


def format_quantity(value: Decimal | int) -> str:
    """Plain digits: no exponent, grouping or trailing zeros."""
    text = f"{Decimal(value):f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


class QuantityField(models.Field):
    """A `Decimal` with 11 digits before the point and 4 after, stored as ten-thousandths.

    Filters, `Sum`, and adding or subtracting two such fields are exact. Give a constant as
    `Value(n, QuantityField())`. Multiply, or total a whole table, with `ExactSum`.
    """

    empty_strings_allowed = False

    def get_internal_type(self) -> str:
        return "BigIntegerField"

    def to_python(self, value: Any) -> Decimal | None:
        return None if value is None else to_quantity(value)

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Decimal | None:
        return None if value is None else from_scaled(int(value))

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> Any:
        if value is None or hasattr(value, "as_sql"):
            return value
        scaled = Decimal(str(value) if isinstance(value, float) else value).scaleb(PLACES)
        if scaled != (whole := int(scaled)):
            raise ValueError(f"{value} has more than {PLACES} decimal places.")
        return whole

    def deconstruct(self) -> Any:
        name, _path, args, kwargs = super().deconstruct()
        return name, "inventory.models.QuantityField", args, kwargs

    def formfield(self, *args: Any, **kwargs: Any) -> Any:
        limits = {"max_digits": DIGITS, "decimal_places": PLACES}
        return super().formfield(*args, **{"form_class": forms.DecimalField, **limits, **kwargs})


for _connector in "+-":
    register_combinable_fields(QuantityField, _connector, QuantityField, QuantityField)


class ExactSum(models.Aggregate):
    """The sum of a quantity, or of the product of two, at any size; 0 for no rows.

    `ExactSum("on_hand", "unit_cost")` is a valuation; rows with a null are left out. SQLite
    hands the result over as text, so do not filter or order by it.
    """

    function = "SUM"
    # Built on Django's own, which from 6.0 also holds the FILTER clause.
    template = models.Aggregate.template.replace("%(expressions)s", "(%(expressions)s::numeric)")
    arg_joiner = " * "
    empty_result_set_value = 0

    def __init__(self, *factors: Any, **extra: Any) -> None:
        super().__init__(*factors, output_field=models.Field(), **extra)
        self.places = PLACES * len(factors)

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        clone = self.copy()
        clone.function, clone.template = "INVENTORY_EXACT_SUM", models.Aggregate.template
        return clone.as_sql(compiler, connection, arg_joiner=", ", **extra)

    def get_db_converters(self, connection: Any) -> list[Any]:
        return [lambda value, *_: from_scaled(int(value or 0), self.places)]


class _SQLiteExactSum:
    def __init__(self) -> None:
        self.total = 0

    def step(self, first: int | None, second: int | None = 1) -> None:
        if first and second:
            self.total += first * second

    def finalize(self) -> str:
        return str(self.total)


@receiver(connection_created)
def _add_exact_sum(connection: Any, **kwargs: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_aggregate("INVENTORY_EXACT_SUM", -1, _SQLiteExactSum)
