"""The only module of the job system that needs Celery."""

from celery import shared_task
from django.db import transaction

from mcp_endpoint.jobs import queue, worker
from mcp_endpoint.jobs.runners import RunnerUnreachable

BROKER_TIMEOUT = 2


@shared_task(name="mcp_endpoint.jobs.run", ignore_result=True)
def run_job(job_id: int, attempts: int) -> None:
    worker.run(job_id, attempts, on_celery)


@shared_task(name="mcp_endpoint.jobs.revive", ignore_result=True)
def revive_jobs() -> None:
    queue.revive_overdue_jobs()


def on_celery(job_id: int, attempts: int, delay: float) -> None:
    # After a commit there is no caller left to tell of a failure, so it is only logged.
    # The job is sent again when it is overdue.
    later = transaction.get_connection().in_atomic_block
    transaction.on_commit(lambda: publish(job_id, attempts, delay), robust=later)


def publish(job_id: int, attempts: int, delay: float) -> None:
    # A connection of its own: the pooled ones keep retrying a dead broker while the caller waits.
    impatient = {
        "max_retries": 0,
        "socket_timeout": BROKER_TIMEOUT,
        "socket_connect_timeout": BROKER_TIMEOUT,
    }
    try:
        with run_job.app.connection_for_write(
            connect_timeout=BROKER_TIMEOUT, transport_options=impatient
        ) as connection:
            run_job.apply_async(
                (job_id, attempts), countdown=delay or None, connection=connection, retry=False
            )
    except Exception as error:  # Each transport has errors of its own.
        raise RunnerUnreachable(repr(error)) from error
