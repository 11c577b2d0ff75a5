"""Runs the SDK on the thread of whoever needs it: on an event loop, or step by step without one.

The SDK is asynchronous and the ORM is not. A handler awaits `outside_loop(work)`; the SDK then
stops, `work` runs on the same thread as ordinary Django code (with the request's connection and
transaction), and the SDK goes on. No second thread is involved, so nothing contends for the GIL.
"""

import asyncio
import selectors
import time
import types
from collections import deque
from collections.abc import Callable, Collection, Coroutine, Generator
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar, cast

T = TypeVar("T")


class _Selector(selectors.DefaultSelector):
    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        # Skip the poll while callbacks are ready. The loop has no sockets, so the poll would find
        # nothing, and each of a call's dozens of polls would hand the GIL to another thread.
        return [] if timeout == 0 else super().select(timeout)


class Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        super().__init__(_Selector())
        self.sync_queue: deque[tuple[asyncio.Future[Any], Callable[[], Any]]] = deque()

    def start(self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = self.create_task(coroutine)
        task.add_done_callback(lambda _: self.stop())
        return task

    def drive(self, until: Callable[[], object]) -> None:
        """Run until the condition holds. Whatever makes it hold must also call `stop`."""
        while not until():
            if not self.sync_queue:
                self.run_forever()
                continue
            future, work = self.sync_queue.popleft()
            if not future.cancelled():
                try:
                    future.set_result(work())
                except Exception as error:
                    future.set_exception(error)

    def turn(self) -> None:
        """Run what is ready, and wait for nothing."""
        self.stop()
        self.run_forever()

    def cancel_tasks(self, keep: Collection[asyncio.Task[Any]] = ()) -> None:
        while tasks := asyncio.all_tasks(self).difference(keep):
            for task in tasks:
                task.cancel()
            self.drive(self.start(asyncio.wait(tasks)).done)


class Stepper:
    """Runs a coroutine without a loop. All that it may wait for is `outside_loop` and `sleep`."""

    def __init__(self, coroutine: Coroutine[Any, Any, None]) -> None:
        self.done = False
        self._coroutine = coroutine
        # Like a task, it has context variables of its own, and may go on in another thread.
        self._context = copy_context()
        self._resume = partial(coroutine.send, None)

    def step(self) -> None:
        """Run the coroutine until it asks for work, and do that work."""
        try:
            work = self._context.run(self._resume)
        except StopIteration:
            self.done = True
            return
        try:
            self._resume = partial(self._coroutine.send, work())
        except Exception as error:
            self._resume = partial(self._coroutine.throw, error)

    def close(self) -> None:
        self._context.run(self._coroutine.close)


@types.coroutine
def _ask_stepper(work: Callable[[], T]) -> Generator[Any, T, T]:
    return (yield work)


def schedule_sync(work: Callable[[], T]) -> asyncio.Future[T]:
    """Have `work` run outside the loop, whether or not anything waits for it."""
    loop = cast(Loop, asyncio.get_running_loop())
    future: asyncio.Future[T] = loop.create_future()
    loop.sync_queue.append((future, work))
    loop.stop()
    return future


async def outside_loop(work: Callable[[], T]) -> T:
    return await (schedule_sync(work) if asyncio._get_running_loop() else _ask_stepper(work))


async def sleep(seconds: float) -> None:
    if asyncio._get_running_loop():
        await asyncio.sleep(seconds)
    else:
        await _ask_stepper(partial(time.sleep, seconds))
