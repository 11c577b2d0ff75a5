"""Builds audit rows. That of a write commits with the write; the rest are written in batches."""

import json
import re
import time
from contextlib import suppress
from typing import Any

from django.db import connection

from mcp_endpoint.audit.buffer import buffer
from mcp_endpoint.audit.rows import Row
from mcp_endpoint.core.call import Call
from mcp_endpoint.core.credentials import redact
from mcp_endpoint.core.sanitize import REDACTED, clean_text, shorten, to_json
from mcp_endpoint.core.settings import options
from mcp_endpoint.limits.rate_limit import RateLimited
from mcp_endpoint.models import Outcome

_SENSITIVE_NAME = re.compile(
    r"passw|secret|token|api_?key|private_?key|authorization|credential|^confirmation$", re.I
)
_LABEL_BYTES, _ARGUMENTS_BYTES, _CHANGE_BYTES = 255, 8_000, 32_000
# A call over the rate limit costs its sender nothing, so it must cost us little.
_FLOOD_ARGUMENTS_BYTES = 200


def entry_for(call: Call, outcome: Outcome, change: Any = None) -> Row:
    caller, error = call.caller, call.error
    application = caller.application
    return Row(
        at=call.at,
        user_id=caller.user.pk,
        username=caller.user.get_username(),
        client_id=application.client_id if application else "",
        client_name=_label(application.name) if application else "",
        # Only an OAuth token's key is safe to keep: that of a DRF token is the secret itself.
        token_id=str(caller.token.pk or "") if application else "",
        host_name=_label(call.host_name),
        transport=call.transport,
        method=call.method,
        name=_label(call.audit_name),
        arguments=stored_arguments(call.audit_arguments),
        outcome=outcome,
        message=_stored(error.message, 1000) if error else "",
        reference=error.reference if error else "",
        duration_ms=round((time.monotonic() - call.started) * 1000),
        change="" if change is None else _stored(to_json(redacted(change)), _CHANGE_BYTES),
    )


def stored_arguments(arguments: Any) -> str:
    return _stored(to_json(redacted(arguments)), _ARGUMENTS_BYTES) if arguments else ""


def record_applied(call: Call, change: Any, message: str = "") -> None:
    """Call it in the write's transaction, so that no change is ever without its entry."""
    entry = entry_for(call, Outcome.APPLIED, change)
    entry.message = message
    entry.save()


def record(call: Call) -> None:
    if not call.needs_audit:
        return
    call.needs_audit = False
    entry = entry_for(call, call.outcome)
    is_flood = isinstance(call.error, RateLimited)
    if is_flood:
        entry.arguments = shorten(entry.arguments, _FLOOD_ARGUMENTS_BYTES)
    # Only a test runs the endpoint inside a transaction, and another thread could not see it.
    if options().AUDIT_FLUSH_SECONDS and not connection.in_atomic_block:
        buffer.add(entry, is_flood=is_flood)
    else:
        entry.save()


def _label(text: str) -> str:
    return text and _stored(text, _LABEL_BYTES)


def _stored(text: str, size: int) -> str:
    return shorten(clean_text(text), size)


def redacted(value: Any) -> Any:
    """Stricter than for results: a name that only contains a word such as `token` is enough."""
    return redact(_redacted(value, 0))


def _redacted(value: Any, depth: int) -> Any:
    if depth > options().MAX_DEPTH:
        return "[cut]"
    if isinstance(value, dict):
        return {
            key: REDACTED if _SENSITIVE_NAME.search(key) else _redacted(each, depth + 1)
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [_redacted(each, depth + 1) for each in value]
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        # A host may send an object as a string that holds its JSON.
        with suppress(ValueError, RecursionError):
            decoded = json.loads(value)
            if (cleaned := redact(_redacted(decoded, depth + 1))) != decoded:
                return to_json(cleaned)
    # Secrets are removed here: once JSON has escaped their quotes, they would no longer match.
    return clean_text(value) if isinstance(value, str) else value
