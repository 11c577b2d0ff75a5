from decimal import Decimal

import pytest
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import IntegrityError, transaction
from django.db.models import F, ProtectedError, Q, Sum
from django.utils import timezone

from inventory.models import (
    MAX_QUANTITY,
    Balance,
    Change,
    ExactSum,
    Item,
    Location,
    Movement,
    to_quantity,
)

pytestmark = pytest.mark.django_db


def record_history(user=None):
    item = Item.objects.create(sku="A", name="A")
    location = Location.objects.create(code="MAIN")
    change = Change.objects.create(via="rest", user=user)
    Movement.objects.create(
        change=change,
        action="receive",
        item=item,
        location=location,
        quantity=1,
        after=1,
        at=timezone.now(),
    )
    return item, location


def test_sums_and_arithmetic_are_exact():
    for sku in "ABC":
        Item.objects.create(sku=sku, name=sku, unit_cost="0.1", pack_size="0.3")
    assert Item.objects.aggregate(n=Sum("unit_cost"))["n"] == Decimal("0.3")
    left = F("pack_size") - F("unit_cost") - F("unit_cost")
    assert Item.objects.annotate(n=left).filter(n=Decimal("0.1")).first().n == Decimal("0.1")


def test_a_valuation_of_the_largest_figures_does_not_overflow():
    for sku in "AB":
        Item.objects.create(sku=sku, name=sku, unit_cost=MAX_QUANTITY, pack_size=MAX_QUANTITY)
    Item.objects.create(sku="C", name="C", pack_size=1)
    assert Item.objects.aggregate(
        value=ExactSum("pack_size", "unit_cost"),
        units=ExactSum("pack_size", filter=Q(sku="C")),
        nothing=ExactSum("pack_size", filter=Q(sku="D")),
    ) == {"value": Decimal("19999999999999960000000.00000002"), "units": 1, "nothing": 0}


@pytest.mark.parametrize("value", ["x", "NaN", "inf", "1e999999999", "1e-999999", 1e11, True, []])
def test_what_cannot_be_stored_exactly_is_refused(value):
    with pytest.raises(ValidationError):
        to_quantity(value)


def test_a_sku_is_unique_whatever_its_case_or_width():
    Item.objects.create(sku="ab-1", name="One")
    with pytest.raises(IntegrityError):
        Item.objects.create(sku="ＡＢ－１", name="Two")


def test_saving_an_old_copy_of_an_item_keeps_the_totals():
    item = Item.objects.create(sku="A", name="A", reorder_point=5)
    assert Item.objects.get().needs_reorder
    Item.objects.update(on_hand=6, sellable=6)
    item.save()
    assert Item.objects.values_list("on_hand", "needs_reorder").get() == (6, False)


def test_the_search_text_follows_barcodes_and_aliases():
    item = Item.objects.create(sku="G-1", name="軍手")
    item.aliases.create(text="ぐんて")
    item.barcodes.create(text="004217").delete()
    assert Item.objects.get().search_text == "軍手 g-1 グンテ"


def test_the_database_refuses_a_negative_balance():
    item, location = record_history()
    with pytest.raises(IntegrityError):
        Balance.objects.create(item=item, location=location, quantity=-1)


@pytest.mark.parametrize("model", [Change, Movement])
def test_the_database_refuses_to_rewrite_history(model):
    record_history()
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        model.objects.update(at=timezone.now())
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        model.objects.all()._raw_delete("default")


def test_whatever_has_history_cannot_be_deleted(clerk):
    for subject in (*record_history(clerk), clerk):
        with pytest.raises(ProtectedError):
            subject.delete()


@pytest.mark.django_db(transaction=True)
def test_a_flush_empties_history_and_restores_its_protection_and_the_groups():
    record_history()
    call_command("flush", interactive=False)
    assert Group.objects.get(name="Clerk").permissions.filter(codename="add_change").exists()
    record_history()
    with pytest.raises(IntegrityError, match="append-only"):
        Movement.objects.all().delete()
