"""What happens when a read view answers 202: the call waits, or becomes a task."""

import time
from collections.abc import Mapping
from typing import Any

from mcp_endpoint.calls import tasks
from mcp_endpoint.calls.reads import Accepted, pending_result
from mcp_endpoint.calls.rounds import ask_again, start_round
from mcp_endpoint.core.results import Result
from mcp_endpoint.core.settings import options
from mcp_endpoint.jobs import Pending
from mcp_endpoint.jobs.response import FALLBACK_AFTER, is_slow
from mcp_endpoint.protocol import task_methods
from mcp_endpoint.protocol.context import Context, call_context
from mcp_endpoint.protocol.waiting import wait_for
from mcp_endpoint.registry.declarations import Declaration, Tool

# An answer this quick is not worth the round trips of a task.
TASK_AFTER_SECONDS = 0.5


async def resolve_pending(
    ctx: Context, declaration: Declaration, arguments: Mapping[str, Any], accepted: Accepted
) -> Result | tasks.NewTask:
    """The call's result, or (for a tool only) the task that it became."""
    context = call_context(ctx)
    if not isinstance(accepted.response, Pending):
        return pending_result(declaration, accepted)

    began = time.monotonic()
    takes_task = isinstance(declaration, Tool) and task_methods.is_declared(ctx)
    answer: Result | Pending = accepted.response
    rounds = 0
    while isinstance(answer, Pending):
        if answer.needs_task and not takes_task:
            task_methods.refuse_to_wait(ctx)
        rounds += 1
        job = await context.run(start_round, context.call, answer, rounds)
        limit = options().MAX_WAIT_SECONDS - (began - context.call.caller.arrived)
        if answer.fallback is not None:
            limit = min(limit, FALLBACK_AFTER.total_seconds())
            job = await wait_for(ctx, job, began, limit, give_up=is_slow)
        elif takes_task:
            job = await wait_for(ctx, job, began, TASK_AFTER_SECONDS)
            if not job.is_finished:
                return await context.run(
                    tasks.create, context.call, declaration, arguments, job, rounds
                )
        else:
            job = await wait_for(ctx, job, began, limit)
        answer = await context.run(ask_again, context.call, declaration, arguments, job)
    return answer
