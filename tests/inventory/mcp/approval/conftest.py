import pytest
from django.contrib.auth.models import Group, User

from inventory import ledger
from inventory.models import Item, Location
from tests.inventory.stockroom import SYSTEM, move


@pytest.fixture(autouse=True)
def rice(db):
    """456 bags in OSAKA, worth 1,231,200. Returns the change that received them."""
    for code in ("OSAKA", "TOKYO"):
        Location.objects.create(code=code)
    values = {"name": "こしひかり 5kg", "unit": "袋", "unit_cost": 2700}
    ledger.save_item("RICE", values, create=True, actor=SYSTEM)
    return move("receive", 456, "OSAKA", sku="RICE").change


@pytest.fixture
def boss(db):
    user = User.objects.create_user("boss", is_staff=True)
    user.groups.add(Group.objects.get(name="Manager"))
    return user


def bags(action, quantity, location="OSAKA", **more):
    return [{"action": action, "sku": "RICE", "quantity": quantity, "location": location, **more}]


def on_hand():
    return Item.objects.get(sku="RICE").on_hand
