import pytest

from inventory.access import scope_of
from inventory.events.feed import NOW, read_feed
from tests.inventory.stockroom import open_stockroom


@pytest.fixture(autouse=True)
def stockroom(db):
    open_stockroom()


class Follower:
    """Reads what is new each time that it is called, as {type: data of the last such event}."""

    def __init__(self, user=None):
        self.user = user
        self.cursor = read_feed(scope_of(user), NOW, 1).next_cursor

    def events(self):
        page = read_feed(scope_of(self.user), self.cursor, 1000)
        self.cursor = page.next_cursor
        return page.results

    def __call__(self):
        return {event["type"]: event["data"] for event in self.events()}


@pytest.fixture
def news(stockroom):
    return Follower()
