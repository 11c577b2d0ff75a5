from datetime import UTC, datetime

import pytest
import time_machine

from inventory import ledger
from inventory.costing import METHODS
from inventory.models import Location


@pytest.fixture
def clock():
    """It is noon on 15 December 2025, and stays so until a test moves it."""
    with time_machine.travel(datetime(2025, 12, 15, 12, tzinfo=UTC)) as traveller:
        yield traveller


@pytest.fixture
def shop(db, clock):
    """TEA costs 100, and there is one location. Afterwards the ledger must verify."""
    Location.objects.create(code="MAIN")
    ledger.save_item("TEA", {"name": "Tea", "unit_cost": 100}, create=True)
    yield
    assert list(ledger.discrepancies()) == []


@pytest.fixture(params=METHODS)
def method(request, settings):
    settings.COSTING = request.param
    return request.param
