"""What happens when a read view answers 202: the call waits, or becomes a task."""

import time
from collections.abc import Mapping
from typing import Any

from mcp_endpoint._context import Context, link_of
from mcp_endpoint._declarations import Declaration, Tool
from mcp_endpoint._reads import Accepted, result_of
from mcp_endpoint._results import Result
from mcp_endpoint._settings import options
from mcp_endpoint.jobs import Pending, _rounds, _task_methods, _tasks
from mcp_endpoint.jobs._response import FALLBACK_AFTER, is_slow
from mcp_endpoint.jobs._waiting import wait_for
from mcp_endpoint.models import Outcome

# An answer this quick is not worth the round trips of a task.
TASK_AFTER_SECONDS = 0.5


async def settle(
    ctx: Context, declaration: Declaration, arguments: Mapping[str, Any], accepted: Accepted
) -> Result | dict[str, Any]:
    """The call's result, or (for a tool only) another wire result such as a task."""
    link = link_of(ctx)
    if not isinstance(accepted.response, Pending):
        link.call.outcome = Outcome.PENDING
        return result_of(declaration, accepted.reply)

    began = time.monotonic()
    takes_task = isinstance(declaration, Tool) and _task_methods.is_declared(ctx)
    answer: Result | Pending = accepted.response
    rounds = 0
    while isinstance(answer, Pending):
        if answer.needs_task and not takes_task:
            _task_methods.refuse_to_wait(ctx)
        rounds += 1
        job = await link.run(_rounds.start, link.call, answer, rounds)
        limit = options().MAX_WAIT_SECONDS - (began - link.call.caller.arrived)
        if answer.fallback is not None:
            limit = min(limit, FALLBACK_AFTER.total_seconds())
            job = await wait_for(ctx, job, began, limit, give_up=is_slow)
        elif takes_task:
            job = await wait_for(ctx, job, began, TASK_AFTER_SECONDS)
            if not job.is_finished:
                return await link.run(_tasks.create, link.call, declaration, arguments, job, rounds)
        else:
            job = await wait_for(ctx, job, began, limit)
        answer = await link.run(_rounds.ask_again, link.call, declaration, arguments, job)
    return answer
