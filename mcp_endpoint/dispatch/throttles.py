"""Makes a view's throttles count once for each call, even those that count in the database.

Reads and previews are rolled back, and such a count would be lost with them. So the throttle
decides inside the transaction, and is asked once more after it, which records the call.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.db import connection, transaction

from mcp_endpoint.core.call import Call
from mcp_endpoint.core.errors import logger

_WRITES = ("INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE", "WITH")


def check_throttles(request: Any) -> None:
    """Takes the place of the view's own method."""
    view = request.parser_context["view"]
    key = (type(view), request.path)
    counts = request.mcp_call.throttle_counts
    if key in counts:
        return  # The view is running again in the same call, for a smaller page.
    postponed: list[Callable[[], Any]] = []
    throttles = view.get_throttles()
    for throttle in throttles:
        cache = getattr(throttle, "cache", None)
        if cache is None or hasattr(cache, "cache_model_class"):
            throttle.allow_request = partial(_decide, throttle.allow_request, postponed)
    view.get_throttles = lambda: throttles
    type(view).check_throttles(view, request)
    counts[key] = postponed


def record_counts(call: Call) -> None:
    """Call this when the call's transactions have ended."""
    while call.throttle_counts:
        for count in call.throttle_counts.popitem()[1]:
            try:
                count()
            except Exception:
                logger.exception("A throttle could not count an MCP call.")


def _decide(
    allow_request: Callable[..., bool], postponed: list[Callable[[], Any]], *args: Any
) -> bool:
    wrote = False

    def note_write(execute: Callable[..., Any], sql: Any, *rest: Any) -> Any:
        nonlocal wrote
        wrote |= str(sql).lstrip().upper().startswith(_WRITES)
        return execute(sql, *rest)

    with transaction.atomic(), connection.execute_wrapper(note_write):
        allowed = allow_request(*args)
        transaction.set_rollback(wrote)
    if wrote:
        postponed.append(partial(allow_request, *args))
    return allowed
