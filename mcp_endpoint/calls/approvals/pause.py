"""Stops and restarts all writes through MCP. Reads go on."""

import logging

from mcp_endpoint.core.errors import CallError
from mcp_endpoint.models import Outcome, Pause

logger = logging.getLogger("mcp_endpoint")

PAUSE = "mcp_endpoint.pause_writes"


def current_pause() -> Pause | None:
    return Pause.objects.first()


def pause(username: str = "") -> bool:
    """Returns False if writes were paused already."""
    _, created = Pause.objects.get_or_create(pk=1, defaults={"username": username})
    if created:
        logger.warning("Writes through MCP were paused by %s.", username or "mcp_pause")
    return created


def resume(username: str = "") -> bool:
    """Returns False if writes were not paused."""
    deleted, _ = Pause.objects.all().delete()
    if deleted:
        logger.warning("Writes through MCP were resumed by %s.", username or "mcp_pause")
    return bool(deleted)


def refuse_if_paused() -> None:
    if current_pause():
        raise CallError(
            "An administrator has paused all changes by assistants, so nothing was changed. "
            "Reading still works. Tell the person, who can make the change in the application.",
            Outcome.REFUSED,
            status=403,
        )
