"""Log formats. Each line made during a request carries that request's id."""

import json
import logging
import os
from contextvars import ContextVar
from datetime import UTC, datetime

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

# What is left of a record without these came from `extra=`.
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "request", "data"}


def _request_id(record: logging.LogRecord) -> str | None:
    # Django logs a failed response after the middleware has returned, and passes the request.
    return request_id.get() or getattr(getattr(record, "request", None), "request_id", None)


class StderrHandler(logging.Handler):
    """Writes each line in one system call, and holds no lock.

    A thread that writes under a lock must win the GIL back before it can unlock. On a busy server,
    every request would queue for that.
    """

    def handle(self, record: logging.LogRecord) -> bool:
        try:
            line = f"{self.format(record)}\n".encode(errors="backslashreplace")
            while line:
                line = line[os.write(2, line) :]
        except Exception:
            self.handleError(record)
        return True


class JSONFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            "process": record.process,
        }
        if current := _request_id(record):
            line["request_id"] = current
        line |= {key: value for key, value in vars(record).items() if key not in _STANDARD}
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


class TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        # Escaped, so that a user's text can neither forge a line nor drive the terminal.
        message = "".join(c if c.isprintable() else repr(c)[1:-1] for c in record.message)
        current = _request_id(record)
        suffix = f" [{current}]" if current else ""
        return f"{self.formatTime(record, '%H:%M:%S')} {record.levelname} {message}{suffix}"
