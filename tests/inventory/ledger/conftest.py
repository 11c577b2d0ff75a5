import pytest

from inventory import ledger
from tests.inventory.stockroom import open_stockroom


@pytest.fixture(autouse=True)
def _stockroom_that_stays_consistent(db):
    open_stockroom()
    yield
    assert list(ledger.discrepancies()) == []
