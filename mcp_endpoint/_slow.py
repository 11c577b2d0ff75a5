"""What happens when a read view answers 202."""

from collections.abc import Mapping
from typing import Any

from mcp.server.lowlevel import Server

from mcp_endpoint._context import Context, link_of
from mcp_endpoint._declarations import Declaration
from mcp_endpoint._reads import Accepted, result_of
from mcp_endpoint._results import Result
from mcp_endpoint.models import Outcome


async def settle(
    ctx: Context, declaration: Declaration, arguments: Mapping[str, Any], accepted: Accepted
) -> Result | dict[str, Any]:
    """The call's result, or (for a tool only) another wire result such as a task."""
    link_of(ctx).call.outcome = Outcome.PENDING
    return result_of(declaration, accepted.reply)


def extend(server: Server[Any]) -> None:
    """Add the methods and extensions that slow work needs."""
