"""Standard input and output, kept for the protocol until the process ends.

Left to itself the SDK gives standard output back before Python flushes what was printed, and its
read of standard input cannot be interrupted.
"""

import io
import os
import socket
from contextlib import suppress
from threading import Thread

_STDIN, _STDOUT, _STDERR = 0, 1, 2


class Pipes(io.TextIOBase):
    """Read `incoming`, and write to this. Other code reads nothing, and prints to stderr."""

    def __init__(self) -> None:
        self._input, self._output = os.dup(_STDIN), os.dup(_STDOUT)
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), _STDIN)
        os.dup2(_STDERR, _STDOUT)
        # A socket, because another thread or a signal handler can safely end it.
        self._relay, relayed = socket.socketpair()
        with relayed:
            self.incoming = relayed.makefile(encoding="utf-8", errors="replace")
        Thread(target=self._relay_input, name="mcp-stdin", daemon=True).start()

    def hang_up(self) -> None:
        """End `incoming`, as if the host had closed standard input."""
        with suppress(OSError):
            self._relay.shutdown(socket.SHUT_WR)

    def write(self, text: str) -> int:
        unsent = text.encode()
        try:
            while unsent:
                unsent = unsent[os.write(self._output, unsent) :]
        except ConnectionError:
            self.hang_up()
        return len(text)

    def _relay_input(self) -> None:
        with suppress(OSError):
            while data := os.read(self._input, 65536):
                self._relay.sendall(data)
        self.hang_up()
