from collections import deque

import pytest
from django.utils import timezone

from mcp_endpoint.jobs import runners, worker
from mcp_endpoint.models import Job
from tests.mcp_endpoint.jobs import reports


class Mailbox:
    """Holds the messages for a worker, so that a test says which arrive, and when."""

    def __init__(self):
        self.messages = deque()

    def __call__(self, job_id, attempts, delay):
        self.messages.append((job_id, attempts, delay))

    def deliver(self):
        job_id, attempts, _ = self.messages.popleft()
        worker.run(job_id, attempts, self)

    def deliver_all(self):
        while self.messages:
            self.deliver()


@pytest.fixture(autouse=True)
def _forget_runs():
    reports.runs.clear()
    reports.troubles.clear()


@pytest.fixture
def mailbox(db, endpoint_options, monkeypatch):
    mailbox = Mailbox()
    monkeypatch.setitem(runners.RUNNERS, "celery", mailbox)
    endpoint_options(JOB_RUNNER="celery")
    return mailbox


@pytest.fixture
def make_overdue(db):
    return lambda: Job.objects.update(overdue_at=timezone.now())
