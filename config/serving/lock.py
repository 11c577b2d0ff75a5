"""A lock in the data folder that keeps `serve` and `restore` from running at the same time."""

import fcntl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.conf import settings


class ServerIsRunning(Exception):
    pass


class RestoreIsRunning(Exception):
    pass


def as_server() -> AbstractContextManager[None]:
    """Any number of `serve` commands may hold this at once."""
    return _locked(fcntl.LOCK_SH, RestoreIsRunning)


def without_server() -> AbstractContextManager[None]:
    return _locked(fcntl.LOCK_EX, ServerIsRunning)


@contextmanager
def _locked(mode: int, error: type[Exception]) -> Iterator[None]:
    with (settings.DATA_DIR / "serve.lock").open("a") as file:
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            raise error from None
        yield
