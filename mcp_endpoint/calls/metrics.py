"""The endpoint's OpenTelemetry metrics. They do nothing until the project sets up a provider."""

import time
from collections.abc import Iterator

from django.db import connections
from django.db.models import Min
from django.utils import timezone
from opentelemetry import metrics
from opentelemetry.metrics import CallbackOptions, Observation

from mcp_endpoint.core.call import AUDITED_METHODS, Call
from mcp_endpoint.models import ApprovalRequest, Job
from mcp_endpoint.registry.api_tools import exists
from mcp_endpoint.registry.endpoint import registry

_meter = metrics.get_meter("mcp_endpoint")
_duration = _meter.create_histogram(
    "mcp.server.operation.duration",
    unit="s",
    description="How long tool calls, resource reads and prompts took.",
    explicit_bucket_boundaries_advisory=[0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30],
)


def measure(call: Call) -> None:
    """Counts calls that were refused at the gate too. Those get no span from the SDK."""
    if call.method not in AUDITED_METHODS:
        return
    attributes = {"mcp.method.name": call.method, "mcp.outcome": str(call.outcome)}
    # Any other name is a client's own text, and each would become a series of its own.
    if call.method == "tools/call" and (call.target in registry.tools or exists(call.target)):
        attributes["gen_ai.tool.name"] = call.target
    _duration.record(time.monotonic() - call.started, attributes)


def observe_queues() -> None:
    """Report waiting approvals and the age of the job queue. Call it in one process only."""
    _meter.create_observable_gauge(
        "mcp.approvals.waiting", [_waiting_approvals], description="Writes that wait for a person."
    )
    _meter.create_observable_gauge(
        "mcp.jobs.queue.age", [_queue_age], "s", "How long the oldest job has waited for a worker."
    )


def _waiting_approvals(options: CallbackOptions) -> Iterator[Observation]:
    try:
        yield Observation(ApprovalRequest.waiting().count())
    finally:
        connections.close_all()


def _queue_age(options: CallbackOptions) -> Iterator[Observation]:
    now = timezone.now()
    queued = Job.objects.filter(finished_at=None, status=Job.Status.QUEUED, not_before__lte=now)
    try:
        oldest = queued.aggregate(oldest=Min("not_before"))["oldest"] or now
        yield Observation((now - oldest).total_seconds())
    finally:
        connections.close_all()
