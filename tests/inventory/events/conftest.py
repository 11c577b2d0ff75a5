import pytest
from django.utils import timezone

from inventory.access import scope_of
from inventory.events import tasks
from inventory.events.feed import NOW, read_feed
from tests.inventory.stockroom import open_stockroom
from tests.receivers import HTTPReceiver, running, smtp_server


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


@pytest.fixture
def receiver(settings):
    settings.WEBHOOK_ALLOWED_HOSTS = ["127.0.0.1"]
    with running(HTTPReceiver()) as server:
        yield server


@pytest.fixture
def mailbox(settings):
    with smtp_server() as box:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.SENDS_MAIL, settings.EMAIL_HOST, settings.EMAIL_PORT = True, "127.0.0.1", box.port
        yield box


@pytest.fixture
def relay(monkeypatch):
    """What beat starts every two seconds, with its tasks run at once."""
    for task in (tasks.send_to_webhook, tasks.send_notices):
        monkeypatch.setattr(task, "apply_async", lambda args, task=task, **options: task(*args))
    return tasks.relay


@pytest.fixture
def clock(time_machine):
    """Stands at noon until it is shifted."""
    time_machine.move_to(timezone.now().replace(hour=12), tick=False)
    return time_machine


def with_address(user):
    user.email = f"{user.username}@example.com"
    user.save()
    return user
