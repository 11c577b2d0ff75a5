import math
from datetime import timedelta
from typing import Any

from django.utils import timezone
from rest_framework import status
from rest_framework.response import Response

from mcp_endpoint.core.call import current_call
from mcp_endpoint.jobs import queue
from mcp_endpoint.jobs.context import awaited_job
from mcp_endpoint.jobs.declaration import Work
from mcp_endpoint.models import Job

FALLBACK_AFTER = timedelta(seconds=2)
# Long enough for every client that polls once a second to hear of a failure.
FAILURE_STANDS_FOR = timedelta(seconds=3)
_COME_BACK_LATER = (status.HTTP_429_TOO_MANY_REQUESTS, status.HTTP_503_SERVICE_UNAVAILABLE)


class Pending(Response):
    """A read view's answer when `work` must be done first: 202, and ask again.

    `fallback` is served with status 200 instead if the job is slow or fails. `needs_task` refuses
    MCP clients that could only wait, for work that takes far longer than they would. Creating this
    writes nothing: the job is queued after the view has returned and its transaction has ended.
    """

    def __init__(self, work: Work, *, fallback: Any = None, needs_task: bool = False) -> None:
        super().__init__(
            {"status": "pending", "detail": f"{work.function.description}. Ask again shortly."},
            status=status.HTTP_202_ACCEPTED,
            headers={"Retry-After": "1", "Cache-Control": "no-store"},
        )
        self.work = work
        self.fallback = fallback
        self.needs_task = needs_task
        self._made_at = timezone.now()
        if job := awaited_job(work.key):
            self._stop_waiting_for(job)

    def render(self) -> Any:
        request = getattr(self, "renderer_context", {}).get("request")
        # The endpoint queues the job itself, once its read-only transaction has ended.
        if not self.is_rendered and not current_call(request):
            self._queue_for_rest()
        return super().render()

    def _queue_for_rest(self) -> None:
        job = _unreported_failure(self.work) or queue.start(self.work)
        # A job that has run since the view looked may have replaced or withdrawn the fallback.
        ran_meanwhile = job.attempts and job.finished_at and job.finished_at >= self._made_at
        if not ran_meanwhile and (job.is_finished or (self.fallback is not None and is_slow(job))):
            self._stop_waiting_for(job)
        is_awaited = self.status_code == status.HTTP_202_ACCEPTED
        if job.is_awaited != is_awaited:
            Job.objects.filter(pk=job.pk).update(is_awaited=is_awaited)

    def _stop_waiting_for(self, job: Job) -> None:
        if self.fallback is not None:
            self._become(status.HTTP_200_OK, self.fallback)
        elif job.status == Job.Status.FAILED:
            self._become(job.error_status or status.HTTP_502_BAD_GATEWAY, {"detail": job.error})
        elif not job.is_finished:
            detail = f"{state_of(job)} It goes on in the background: call again in a few seconds."
            self._become(status.HTTP_503_SERVICE_UNAVAILABLE, {"detail": detail})
        if self.status_code in _COME_BACK_LATER:
            self["Retry-After"] = str(_seconds_to_wait(job))

    def _become(self, status_code: int, data: Any) -> None:
        self.status_code, self.data = status_code, data
        del self["Retry-After"]


def is_slow(job: Job) -> bool:
    return bool(job.error) or timezone.now() - job.created_at > FALLBACK_AFTER


def state_of(job: Job) -> str:
    last_attempt = f" Last attempt: {job.error}" if job.error else ""
    return f"{job.description} has not finished yet.{last_attempt}"


def _seconds_to_wait(job: Job) -> int:
    moment = job.not_before
    if job.finished_at:
        # A request before then would only hear of the same failure again.
        moment = max(moment, job.finished_at + FAILURE_STANDS_FOR)
    return max(1, math.ceil((moment - timezone.now()).total_seconds()))


def _unreported_failure(work: Work) -> Job | None:
    """The last run, if it failed and a polling client has not been told of that yet.

    Otherwise each poll would start the work again, and get 202 for ever.
    """
    job = Job.objects.filter(key=work.key).order_by("pk").last()
    if job is None or job.status != Job.Status.FAILED or job.finished_at is None:
        return None
    return job if job.is_awaited or timezone.now() - job.finished_at < FAILURE_STANDS_FOR else None
