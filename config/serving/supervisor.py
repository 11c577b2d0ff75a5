"""Keeping child processes alive while `serve` is, and no longer."""

import logging
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

logger = logging.getLogger(__name__)

STOP_SECONDS = 10
MAX_RESTART_DELAY = 5.0
# Leads a child's process group, and kills the group when its stdin closes. The kernel closes it
# when the supervisor ends in any way, so not even `kill -9` leaves a child or grandchild behind.
_GUARD = ["/bin/sh", "-c", "trap '' INT TERM HUP; read -r line; kill -s KILL 0"]


class StartupError(Exception):
    pass


class Child:
    def __init__(self, name: str, command: list[str], env: Mapping[str, str], cwd: Path) -> None:
        self.name, self.command, self.env, self.cwd = name, command, env, cwd
        self.delay = 0.0
        self.restart_at: float | None = None
        self.start()

    def start(self) -> None:
        self.guard = subprocess.Popen(_GUARD, stdin=subprocess.PIPE, process_group=0)
        self.process = subprocess.Popen(
            self.command,
            env=self.env,
            cwd=self.cwd,
            stdin=subprocess.DEVNULL,
            # Only banners go there; logs go to stderr.
            stdout=subprocess.DEVNULL,
            process_group=self.guard.pid,
        )
        self.started_at = time.monotonic()
        self.restart_at = None

    def keep_alive(self) -> None:
        now = time.monotonic()
        if self.restart_at is not None:
            if now >= self.restart_at:
                self.start()
        elif (status := self.process.poll()) is not None:
            self.kill_group()
            died_young = now - self.started_at < 2 * MAX_RESTART_DELAY
            self.delay = min(self.delay + 0.5, MAX_RESTART_DELAY) if died_young else 0
            self.restart_at = now + self.delay
            logger.error("The %s process ended (status %s); starting it again", self.name, status)

    def kill_group(self) -> None:
        if self.guard.returncode is None:
            self.guard.communicate()
        self.process.kill()
        self.process.wait()


class Supervisor:
    def __init__(
        self, commands: Mapping[str, list[str]], env: Mapping[str, str], cwd: Path
    ) -> None:
        self.stopping = False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._request_stop)
        self.children = [Child(name, command, env, cwd) for name, command in commands.items()]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        deadline = time.monotonic() + STOP_SECONDS
        for child in self.children:
            child.process.terminate()
        for child in self.children:
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(max(deadline - time.monotonic(), 0))
            child.kill_group()

    def wait_until(self, ready: Callable[[], bool]) -> bool:
        """False if told to stop first. A child that ends this early would only end again."""
        while not self.stopping:
            for child in self.children:
                if child.process.poll() is not None:
                    raise StartupError(f"The {child.name} process could not start; see above.")
            if ready():
                return True
            time.sleep(0.1)
        return False

    def run(self) -> None:
        while not self.stopping:
            for child in self.children:
                child.keep_alive()
            time.sleep(0.1)

    def _request_stop(self, *signal_and_frame: object) -> None:
        self.stopping = True
