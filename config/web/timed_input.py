"""WSGI has no way to read with a time limit, so another thread reads while the request's waits.

Not a `ThreadPoolExecutor`: it starts threads one at a time under a lock, and on a busy server a
burst of requests would queue for that lock for seconds.
"""

from collections import deque
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any

from django.conf import settings

# The inbox of each reading thread that has nothing to do.
_idle: deque[SimpleQueue[Any]] = deque()


class TimedInput:
    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream

    def read(self, size: int) -> bytes:
        """Raises TimeoutError if the client stalls or leaves."""
        try:
            inbox = _idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            Thread(target=_serve, args=[inbox], name="request-body", daemon=True).start()
        outbox: SimpleQueue[bytes | Exception] = SimpleQueue()
        inbox.put((self.stream, size, outbox))
        try:
            outcome = outbox.get(timeout=settings.BODY_TIMEOUT)
        except Empty:
            raise TimeoutError from None
        if isinstance(outcome, Exception):
            raise TimeoutError if isinstance(outcome, OSError) else outcome
        return outcome


def _serve(inbox: SimpleQueue[Any]) -> None:
    while True:
        _read(*inbox.get())
        _idle.append(inbox)


def _read(stream: IO[bytes], size: int, outbox: SimpleQueue[bytes | Exception]) -> None:
    try:
        outbox.put(stream.read(size))
    except Exception as error:
        outbox.put(error)
