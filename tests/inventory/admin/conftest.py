import pytest

from tests.inventory.stockroom import move, open_stockroom


@pytest.fixture
def stockroom(db):
    open_stockroom()
    move("receive", 10, "A-3")
