"""`subscriptions/listen`: a stream that names each watched resource when it changes.

The SDK's own handler hears only of its own process, and checks no permissions.
"""

import time
from threading import Lock
from typing import Any

import anyio
import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import (
    SUBSCRIPTION_ID_META_KEY,
    ResourceUpdated,
    event_to_notification,
)

from mcp_endpoint.calls.subscriptions.updates import POLL_SECONDS, Inbox, inboxes
from mcp_endpoint.calls.subscriptions.watching import MAX_URIS, Watch
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.models import Outcome
from mcp_endpoint.protocol.context import CallContext, Context, call_context

#: How often an idle listener's credentials are checked. They are also checked before each notice.
CHECK_SECONDS = 5
# One listener in the process reads at a time, and then rests, so that calls keep most of the CPU.
_reading = Lock()
_REST_FACTOR = 2


class ListeningServer(Server[Any]):
    def get_capabilities(self, *args: Any, **kwargs: Any) -> types.ServerCapabilities:
        """The SDK would also promise to announce changes to the lists, and hosts would wait."""
        capabilities = super().get_capabilities(*args, **kwargs)
        for each in (capabilities.tools, capabilities.prompts, capabilities.resources):
            if each:
                each.list_changed = False
        return capabilities


async def listen(ctx: Context, params: types.SubscriptionsListenRequestParams) -> Any:
    context = call_context(ctx)
    wanted = list(dict.fromkeys(params.notifications.resource_subscriptions or ()))
    if len(wanted) > MAX_URIS:
        message = f"One subscription holds up to {MAX_URIS} URIs. Open another for the rest."
        raise MCPError(code=types.INVALID_PARAMS, message=message)
    stream = _Stream(ctx, context)
    try:
        with inboxes.open(context.call.caller.user) as inbox:
            await stream.begin(wanted)
            await stream.follow(inbox)
    except CallError as error:
        code = types.INVALID_REQUEST if error.status < 500 else types.INTERNAL_ERROR
        raise MCPError(code=code, message=error.message) from None
    return types.SubscriptionsListenResult(_meta=stream.meta)


class _Stream:
    def __init__(self, ctx: Context, context: CallContext) -> None:
        self.ctx, self.context = ctx, context
        self.watch = Watch(context.call)
        self.meta: dict[str, Any] = {SUBSCRIPTION_ID_META_KEY: ctx.request_id}
        self.checked_at = time.monotonic()

    async def begin(self, wanted: list[str]) -> None:
        # Find the place in the updates first, or one made during these reads could be missed.
        await self.context.run(inboxes.poll)
        for uri in wanted:
            await self.context.run(self.watch.add, uri)
        await self.context.release()
        honoured = types.SubscriptionFilter(resource_subscriptions=self.watch.uris or None)
        params = types.SubscriptionsAcknowledgedNotificationParams(
            notifications=honoured, _meta=self.meta
        )
        await self._send(types.SubscriptionsAcknowledgedNotification(params=params))

    async def follow(self, inbox: Inbox) -> None:
        while self.watch.uris:
            await anyio.sleep(POLL_SECONDS)
            try:
                await self._look(inbox)
            except CallError as error:
                # If the server is busy or the database is down, the next poll tries again.
                if error.status < 500 and error.outcome != Outcome.LIMITED:
                    raise

    async def _look(self, inbox: Inbox) -> None:
        if inboxes.claim_poll():
            await self._run(inboxes.poll)
        if announced := inboxes.take(inbox):
            self.watch.announce(announced)
        if self.watch.due:
            await self._notify()
        elif time.monotonic() - self.checked_at > CHECK_SECONDS:
            await self._run(self._check_caller)

    async def _notify(self) -> None:
        while not _reading.acquire(blocking=False):
            await anyio.sleep(0.05)
        changed: list[str] = []
        try:
            began = time.monotonic()
            await self._run(self._find_changed, changed)
            await anyio.sleep((time.monotonic() - began) * _REST_FACTOR)
        finally:
            _reading.release()
        # Sent without the lock, since a host that has stopped reading holds this up.
        for uri in changed:
            await self._send(event_to_notification(ResourceUpdated(uri=uri), self.meta))

    def _find_changed(self, changed: list[str]) -> None:
        self._check_caller()
        for uri in sorted(self.watch.due):
            try:
                if self.watch.has_changed(uri):
                    changed.append(uri)
            except CallError:
                # It stays due, and what was found so far is sent.
                return

    def _check_caller(self) -> None:
        self.context.call.caller = self.context.authenticate()
        self.checked_at = time.monotonic()

    async def _run(self, work: Any, *args: Any) -> None:
        try:
            await self.context.run(work, *args)
        except CallError:
            await self.context.release()
            raise
        await self.context.release()

    async def _send(self, notification: Any) -> None:
        await self.ctx.session.send_notification(
            notification, related_request_id=self.ctx.request_id
        )
