"""One round of a slow call: start the job that the view asked for, and later ask the view again."""

from collections.abc import Mapping
from typing import Any

from mcp_endpoint.calls.reads import Accepted, pending_result, read
from mcp_endpoint.core.call import Call
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.results import Result
from mcp_endpoint.jobs import queue
from mcp_endpoint.jobs.context import after_waiting_for
from mcp_endpoint.jobs.response import Pending
from mcp_endpoint.jobs.runners import Runner
from mcp_endpoint.jobs.worker import in_thread
from mcp_endpoint.models import Job, Outcome
from mcp_endpoint.registry.declarations import Declaration

# A view may need several jobs in a row. The cap stops one that asks for jobs for ever.
MAX_ROUNDS = 5


def runner_for(call: Call) -> Runner | None:
    """A host starts the stdio server on its own, with no worker beside it."""
    return in_thread if call.transport == "stdio" else None


def start_round(call: Call, pending: Pending, rounds: int) -> Job:
    if rounds > MAX_ROUNDS:
        message = f"There was still no answer after {MAX_ROUNDS} background jobs. Try again later."
        raise CallError(message, Outcome.FAILED, status=503)
    return queue.start(pending.work, runner_for(call))


def ask_again(
    call: Call, declaration: Declaration, arguments: Mapping[str, Any], job: Job
) -> Result | Pending:
    """The view's own answer, or what its `Pending` becomes: the fallback, or an error."""
    try:
        with after_waiting_for(job):
            answer = read(call, declaration, arguments)
    except CallError as error:
        if error.status == 503 and not job.is_finished:
            error.outcome = Outcome.PENDING
        raise
    if not isinstance(answer, Accepted):
        return answer
    if isinstance(answer.response, Pending):
        return answer.response
    return pending_result(declaration, answer)
