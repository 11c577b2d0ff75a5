"""Hands a well-formed request straight to the SDK's `ServerRunner`, with no transport and no loop.

Those two cost more than a search does. Every other message takes the SDK's own transport, in
`bridge`, which also words the refusals. A test holds the two ways to the same answers.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import mcp_types as types
from mcp.server.connection import Connection
from mcp.server.lowlevel import Server
from mcp.server.runner import ServerRunner, modern_error_data
from mcp.shared.inbound import ERROR_CODE_HTTP_STATUS, InboundModernRoute, classify_inbound_request
from mcp.shared.jsonrpc_dispatcher import progress_token_from_params
from mcp_types.methods import validate_client_request
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError
from pydantic_core import to_json

from mcp_endpoint.protocol.context import CallContext
from mcp_endpoint.protocol.loop import Stepper, outside_loop

_JSON, _EVENTS = "application/json", "text/event-stream"
_STREAM_HEADERS = {
    "Content-Type": _EVENTS,
    "Cache-Control": "no-cache, no-transform",
    "X-Accel-Buffering": "no",
}
# A handler uses these for ordinary failures too. They mean 400 only if the envelope is at fault.
_GENERAL_CODES = (types.PARSE_ERROR, types.INVALID_REQUEST, types.INVALID_PARAMS)


def direct_exchange(
    server: Server[Any], context: CallContext, body: bytes, *, stream: bool
) -> "DirectExchange | None":
    """None if the message needs the SDK's transport."""
    meta = context.call.caller.request.META
    accepted = _media_types(meta.get("HTTP_ACCEPT") or "*/*")
    if "*/*" not in accepted and not (_JSON in accepted and (_EVENTS in accepted or not stream)):
        return None
    try:
        message = types.JSONRPCRequest.model_validate_json(body)
    except ValidationError:
        return None
    # The transport keeps a subscription's idle stream alive.
    if message.method == "subscriptions/listen":
        return None
    if (connection := _connection(server, message, meta)) is None:
        return None
    return DirectExchange(ServerRunner(server, connection, context), message, stream)


@lru_cache(maxsize=64)
def _media_types(accept: str) -> frozenset[str]:
    return frozenset(each.partition(";")[0].strip().lower() for each in accept.split(","))


def _connection(
    server: Server[Any], message: types.JSONRPCRequest, meta: Mapping[str, Any]
) -> Connection | None:
    """What the SDK knows of the client. None if the headers are wrong, or need a closer look."""
    version = meta.get("HTTP_MCP_PROTOCOL_VERSION", types.DEFAULT_NEGOTIATED_VERSION)
    if version in HANDSHAKE_PROTOCOL_VERSIONS:
        return Connection.from_envelope(version, None, None)
    name, schema_of = (message.params or {}).get("name"), server.get_tool_input_schema
    if isinstance(name, str) and schema_of and schema_of(name):
        return None  # The tool has arguments that are repeated in `Mcp-Param-*` headers.
    headers = {
        "mcp-protocol-version": version,
        "mcp-method": meta.get("HTTP_MCP_METHOD"),
        "mcp-name": meta.get("HTTP_MCP_NAME"),
    }
    custom = server.get_method(message.method)
    route = classify_inbound_request(
        vars(message), headers=headers, name_param=custom.name_param if custom else None
    )
    if not isinstance(route, InboundModernRoute):
        return None
    return Connection.from_envelope(version, route.client_info, route.client_capabilities)


class DirectExchange:
    """Like `bridge.Exchange`. The answer becomes a stream only once progress is reported."""

    def __init__(
        self, runner: ServerRunner[Any], message: types.JSONRPCRequest, stream: bool
    ) -> None:
        self.status = 200
        self.headers = {"Content-Type": _JSON}
        self._chunks: list[bytes] = []
        token = progress_token_from_params(message.params) if stream else None
        self._stepper = Stepper(self._answer(runner, message, _Channel(self, message.id, token)))

    @property
    def finished(self) -> bool:
        return self._stepper.done and not self._chunks

    def advance(self) -> bytes:
        """Run until there is more of the body, or the end."""
        while not (self._chunks or self._stepper.done):
            self._stepper.step()
        return self._chunks.pop(0) if self._chunks else b""

    def close(self) -> None:
        self._stepper.close()

    def send_event(self, message: dict[str, Any]) -> None:
        self.headers = _STREAM_HEADERS
        self._chunks.append(b"event: message\r\ndata: %s\r\n\r\n" % to_json(message))

    async def _answer(
        self, runner: ServerRunner[Any], message: types.JSONRPCRequest, channel: Any
    ) -> None:
        answer: dict[str, Any] = {"jsonrpc": "2.0", "id": message.id}
        status = 200
        try:
            answer["result"] = await runner.on_request(channel, message.method, message.params)
        except Exception as exception:
            error = modern_error_data(exception)
            answer["error"] = error.model_dump(mode="json", exclude_none=True)
            status = _status_of(error, message, runner.connection.protocol_version)
        if self.headers is _STREAM_HEADERS:
            self.send_event(answer)
        else:
            self.status = status
            self._chunks.append(to_json(answer))


def _status_of(error: types.ErrorData, message: types.JSONRPCRequest, version: str) -> int:
    if version not in MODERN_PROTOCOL_VERSIONS:
        return 200
    if error.code not in _GENERAL_CODES:
        return ERROR_CODE_HTTP_STATUS.get(error.code, 200)
    try:
        # This method's parameters are the envelope and nothing else.
        validate_client_request("server/discover", version, message.params)
        types.RequestParams.model_validate(message.params, by_name=False)
    except ValidationError:
        return 400
    return 200


@dataclass(frozen=True)
class _Channel:
    """As much of the SDK's `DispatchContext` as our handlers use: they send only progress."""

    exchange: DirectExchange
    request_id: types.RequestId
    progress_token: types.ProgressToken | None
    message_metadata = None
    can_send_request = False

    async def progress(self, progress: float, total: float | None, message: str | None) -> None:
        if self.progress_token is None:
            return
        params = types.ProgressNotificationParams(
            progress_token=self.progress_token, progress=progress, total=total, message=message
        ).model_dump(by_alias=True, exclude_none=True)
        event = {"jsonrpc": "2.0", "method": "notifications/progress", "params": params}
        await outside_loop(partial(self.exchange.send_event, event))
