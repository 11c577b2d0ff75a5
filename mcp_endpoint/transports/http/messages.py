"""Answers a request to `/mcp`: admits it, and hands each of its messages to the SDK."""

import json
from contextlib import ExitStack
from typing import Any

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from mcp_endpoint.audit import entries
from mcp_endpoint.calls import metrics
from mcp_endpoint.core.call import AUDITED_METHODS, Call, Caller
from mcp_endpoint.core.errors import CallError, from_exception
from mcp_endpoint.core.settings import options
from mcp_endpoint.limits.in_flight import ConcurrencySlot
from mcp_endpoint.limits.rate_limit import count_call
from mcp_endpoint.protocol.context import CallContext
from mcp_endpoint.protocol.server import get_server
from mcp_endpoint.registry.access import MissingScope, require_scope
from mcp_endpoint.registry.api_tools import declaration_for
from mcp_endpoint.registry.declarations import Tool
from mcp_endpoint.transports.http import gate
from mcp_endpoint.transports.http.bridge import Exchange
from mcp_endpoint.transports.http.direct import direct_exchange
from mcp_endpoint.transports.http.gate import Rejected, error_response
from mcp_endpoint.transports.http.streaming import streaming_response

_REVISION_WITH_BATCHES = "2025-03-26"
_LISTEN = "subscriptions/listen"


def respond(request: HttpRequest) -> HttpResponseBase:
    with ExitStack() as cleanup:
        try:
            gate.check_origin(request)
            if request.method != "POST":
                message = "Send MCP messages with POST. There are no sessions or standing streams."
                raise Rejected(message, 405, headers={"Allow": "POST"})
            response = _serve(request, gate.read_body(request), cleanup)
        except CallError as error:
            response = error_response(error)
        except (OperationalError, InterfaceError) as error:
            response = error_response(from_exception(error))
    response.setdefault("Cache-Control", "no-store")
    return response


def _serve(request: HttpRequest, body: bytes, cleanup: ExitStack) -> HttpResponseBase:
    slot = ConcurrencySlot(request)
    cleanup.callback(slot.leave)
    slot.take()
    caller = gate.authenticate(request)
    slot.assign_to(caller.user)
    message = gate.parse(request, body)
    revision = request.META.get("HTTP_MCP_PROTOCOL_VERSION", _REVISION_WITH_BATCHES)
    if isinstance(message, list) and revision == _REVISION_WITH_BATCHES:
        return _serve_batch(caller, slot, message)
    return _serve_message(caller, slot, message, body, cleanup, may_stream=True)


def _serve_batch(caller: Caller, slot: ConcurrencySlot, messages: list[Any]) -> HttpResponseBase:
    if not 1 <= len(messages) <= options().MAX_BATCH:
        raise Rejected(f"A batch holds from 1 to {options().MAX_BATCH} messages.", 400)
    answers: list[Any] = []
    for message in messages:
        with ExitStack() as cleanup:
            body = json.dumps(message).encode()
            answers.append(_serve_message(caller, slot, message, body, cleanup, may_stream=False))
    if all(answer.status_code == 429 for answer in answers):
        return answers[0]
    bodies = [
        answer.content
        for answer, message in zip(answers, messages, strict=True)
        # A notification is never answered, not even with an error.
        if answer.content and not _is_notification(message)
    ]
    if not bodies:
        return HttpResponse(status=202)
    return HttpResponse(b"[" + b",".join(bodies) + b"]", "application/json")


def _serve_message(
    caller: Caller,
    slot: ConcurrencySlot,
    message: Any,
    body: bytes,
    cleanup: ExitStack,
    *,
    may_stream: bool,
) -> HttpResponseBase:
    request = caller.request
    fields = _object(message)
    params = _object(fields.get("params"))
    call = Call(caller, str(fields.get("method")), params)
    cleanup.callback(entries.record, call)
    cleanup.callback(metrics.measure, call)
    try:
        count_call(caller.user)
        gate.check_message(message, body)
        if call.method == _LISTEN and not may_stream:
            raise Rejected("A subscription cannot be part of a batch. Send it alone.", 400)
        if declaration := declaration_for(call):
            require_scope(call, declaration)
            if isinstance(declaration, Tool) and declaration.operation.writes:
                slot.switch_to_write()
    except CallError as error:
        call.finish(error)
        return error_response(error, fields.get("id"), _scope_challenge(caller, error))

    stream = may_stream and (call.method == _LISTEN or _wants_progress(call))
    context = CallContext(call, slot, lambda: gate.authenticate(request))
    server = get_server()
    exchange = direct_exchange(server, context, body, stream=stream) or Exchange(
        server, request, body, state={"call_context": context}, stream=stream
    )
    cleanup.callback(exchange.close)
    content = exchange.advance()
    if stream and not call.is_finished and exchange.status == 200 and not exchange.finished:
        return streaming_response(request, exchange, content, cleanup.pop_all())
    while not exchange.finished:
        content += exchange.advance()
    if call.needs_audit and not call.is_finished:
        call.finish(CallError(f"Not a valid MCP request: {content[:500].decode(errors='replace')}"))
    if exchange.status >= 400:
        content = gate.without_null_id(content)
    return HttpResponse(content, status=exchange.status, headers=exchange.headers)


def _wants_progress(call: Call) -> bool:
    return (
        call.method in AUDITED_METHODS
        and "progressToken" in _object(call.params.get("_meta"))
        and "text/event-stream" in call.caller.request.META.get("HTTP_ACCEPT", "")
    )


def _scope_challenge(caller: Caller, error: CallError) -> dict[str, str]:
    if not isinstance(error, MissingScope):
        return {}
    challenge = f'Bearer error="insufficient_scope", scope="{error.scope}"'
    if hasattr(caller.authenticator, "insufficient_scope_header"):
        challenge = caller.authenticator().insufficient_scope_header(caller.request, error.scope)
    return {"WWW-Authenticate": challenge}


def _is_notification(message: Any) -> bool:
    return "method" in _object(message) and "id" not in message


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
