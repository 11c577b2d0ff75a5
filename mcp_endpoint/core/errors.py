"""Why a call did not succeed, in words that a model can act on."""

import logging
import secrets
from collections.abc import Iterator
from typing import Any

from django.db import InterfaceError, OperationalError
from django.utils.module_loading import import_string

from mcp_endpoint.core.settings import options
from mcp_endpoint.core.storage import FULL_MESSAGE, storage_is_full
from mcp_endpoint.models import Outcome

logger = logging.getLogger("mcp_endpoint")


class CallError(Exception):
    """Ends a call. The model reads `message`, and the audit log records `outcome`."""

    def __init__(
        self,
        message: str,
        outcome: Outcome = Outcome.ERROR,
        *,
        status: int = 400,
        reference: str = "",
    ) -> None:
        super().__init__(message)
        self.message = message
        self.outcome = outcome
        self.status = status
        self.reference = reference


def from_response(status: int, body: Any) -> CallError:
    """Turn a view's error response into one line for each error, with the field's path."""
    outcomes = {401: Outcome.REFUSED, 403: Outcome.REFUSED, 429: Outcome.LIMITED}
    outcome = outcomes.get(status, Outcome.FAILED if status >= 500 else Outcome.ERROR)
    message = "\n".join(_error_lines(body, "")) or f"The view answered with status {status}."
    return CallError(message, outcome, status=status)


def from_exception(exception: Exception) -> CallError:
    """Log the traceback under a random reference. The caller gets only that reference."""
    if isinstance(exception, CallError):
        return exception
    reference = secrets.token_hex(6)
    logger.error("MCP call failed, reference %s", reference, exc_info=exception)
    if storage_is_full(exception):
        message = f"{FULL_MESSAGE} Reference {reference}."
        return CallError(message, Outcome.FAILED, status=503, reference=reference)
    if isinstance(exception, OperationalError | InterfaceError):
        reason = busy_reason() or "The database is busy or out of reach."
        message = (
            f"{reason} Send the same call again in a moment: a confirmed change is never applied "
            f"twice. Reference {reference}."
        )
        return CallError(message, Outcome.FAILED, status=503, reference=reference)
    message = f"The server failed unexpectedly. Give its operator the reference {reference}."
    return CallError(message, Outcome.FAILED, status=500, reference=reference)


def busy_reason() -> str | None:
    """The project's own sentence on what holds up writes just now, such as an import."""
    path = options().BUSY_REASON
    return import_string(path)() if path else None


def _error_lines(body: Any, path: str) -> Iterator[str]:
    if isinstance(body, dict):
        for key, value in body.items():
            if key in ("detail", "non_field_errors"):
                yield from _error_lines(value, path)
            elif key.isdecimal():
                yield from _error_lines(value, f"{path}[{key}]")
            else:
                yield from _error_lines(value, f"{path}.{key}" if path else key)
    elif isinstance(body, list):
        for index, value in enumerate(body):
            nested = isinstance(value, dict | list)
            yield from _error_lines(value, f"{path}[{index}]" if nested else path)
    elif body is not None:
        # Each error is kept on one line, so that stored text in it cannot pose as another error.
        yield " ".join((f"{path}: {body}" if path else str(body)).splitlines())
