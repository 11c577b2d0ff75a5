from datetime import date
from decimal import Decimal

import pytest
from django.core.exceptions import ValidationError

from inventory.admin.widgets.fields import DayField, QuantityFormField


@pytest.mark.parametrize(
    ("typed", "quantity"),
    [("１２．５", "12.5"), ("1,000", 1000), ("１，０００", 1000), ("12,345,678.5", "12345678.5")],
)
def test_a_quantity_may_be_full_width_or_grouped_as_the_pages_print_it(typed, quantity):
    assert QuantityFormField().clean(typed) == Decimal(quantity)


@pytest.mark.parametrize("typed", ["10²", "1,5", "0,250", "1,00", "1000,000", ",100"])
def test_a_quantity_that_could_mean_something_else_is_refused(typed):
    with pytest.raises(ValidationError):
        QuantityFormField().clean(typed)


@pytest.mark.parametrize(
    "typed",
    ["2027-06-03", "2027/6/3", "20270603", "2027.06.03", "２０２７年６月３日", " 2027-6-3 "],
)
def test_a_day_is_read_with_its_year_first(typed):
    assert DayField().clean(typed) == date(2027, 6, 3)


@pytest.mark.parametrize(
    "typed", ["06/31/2027", "2027-06-31", "03/04/2027", "06/30", "27-06-30", "0027-06-30", "270611"]
)
def test_a_day_that_is_impossible_or_ambiguous_is_refused(typed):
    with pytest.raises(ValidationError):
        DayField(required=False).clean(typed)
