from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.utils import timezone

from config.demo import open_shop
from inventory.access import scope_of
from inventory.models import Balance, Change, Hold, Item, Movement
from inventory.reports import report


@pytest.mark.django_db
def test_the_demo_shop_has_something_for_every_report_and_is_made_once(tmp_path):
    passwords = open_shop(tmp_path)

    call_command("verify_ledger")
    today = timezone.localdate()
    to_reorder = set(Item.objects.filter(needs_reorder=True).values_list("sku", flat=True))
    assert "GLV-100" in to_reorder
    assert "TPE-050" not in to_reorder, "it is on order"
    lots = Balance.objects.filter(quantity__gt=0)
    assert lots.filter(expires_on__lt=today).count() == 1
    assert lots.filter(expires_on__range=(today, today + timedelta(30))).count() == 3
    assert {(hold.kind, hold.overdue) for hold in Hold.objects.all()} == {
        ("reserved", True),
        ("reserved", False),
        ("expected", True),
        ("expected", False),
    }
    assert set(Movement.objects.values_list("action", flat=True)) >= {
        *("block", "consume", "produce", "return_in", "return_out")
    }
    osaka = scope_of(User.objects.get(username="osaka"))
    assert not osaka.sees_cost
    assert [row["location"] for row in report("pick", scope=osaka, reference="SO-503").rows] == [
        *("O-1", "O-2", "O-2")
    ]
    traced = report("trace", lot="K-2207").rows
    assert {row.get("party") for row in traced} >= {"喫茶ひなた", "Hotel Minato"}
    assert Change.objects.earliest("at").at < datetime.now(UTC) - timedelta(60)
    assert Change.objects.latest("at").at < datetime.now(UTC)
    assert User.objects.get(username="clerk").check_password(passwords["clerk"])
    assert (tmp_path / "passwords.json").stat().st_mode & 0o077 == 0

    movements = Movement.objects.count()
    assert open_shop(tmp_path) == passwords
    assert Movement.objects.count() == movements
