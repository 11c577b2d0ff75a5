import subprocess
import sys
import time
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from mcp_endpoint.calls.pruning import prune
from mcp_endpoint.jobs import JobFailed, RetryJob, job, queue, worker
from mcp_endpoint.models import Job
from tests.mcp_endpoint.jobs.reports import build, build_alone, runs, troubles


class Killed(BaseException):
    """Ends an attempt without a word to the database, as SIGKILL does."""


def test_equal_work_is_one_job_until_it_has_ended(mailbox):
    for month in ("May", "May", "June"):
        build.using(month).start()
    mailbox.deliver_all()
    assert runs == ["May", "June"]

    build.using("May").start()
    mailbox.deliver_all()
    assert runs == ["May", "June", "May"]


def test_a_result_is_kept_for_as_long_as_the_view_asks(mailbox):
    work = build.using("May")
    work.start()
    assert work.result() is None

    mailbox.deliver()

    assert work.result() == {"month": "May", "total": 42}
    assert work.result(max_age=0) is None


def test_a_message_delivered_twice_runs_the_job_once_and_skips_no_back_off(mailbox):
    troubles.append(RetryJob("Busy."))
    build.using("May").start()
    mailbox.messages.append(mailbox.messages[0])

    mailbox.deliver()
    mailbox.deliver()

    assert runs == ["May"]


def test_retries_back_off_and_end_with_the_last_message(mailbox):
    troubles.extend(RetryJob(f"Busy {n}.", status=503) for n in (1, 2, 3, 4))
    build.using("May").start()

    delays = []
    while mailbox.messages:
        delays.append(mailbox.messages[0][2])
        mailbox.deliver()

    assert delays[0] == 0 and 0.5 <= delays[1] < 1 <= delays[2] <= 1.5
    assert Job.objects.values_list("status", "error", "error_status").get() == (
        "failed",
        "Busy 3.",
        503,
    )


def test_a_retry_may_name_its_time(mailbox):
    troubles.append(RetryJob("Busy.", after=7))
    build.using("May").start()

    mailbox.deliver()

    assert mailbox.messages[0][2] == 7


def test_a_failure_is_not_retried(mailbox):
    troubles.append(JobFailed("No such month."))
    build.using("May").start()

    mailbox.deliver_all()

    assert (runs, Job.objects.get().status) == (["May"], "failed")


def test_a_crash_gives_a_reference_to_the_log_and_no_detail(mailbox, caplog):
    troubles.append(ValueError("private detail"))
    build.using("May").start()

    mailbox.deliver()

    error = Job.objects.get().error
    assert "private detail" not in error
    assert error.split()[-1] in caplog.text


@pytest.mark.parametrize("name", ["tests.removed.build", "builtins.print"])
def test_only_a_function_declared_as_a_job_is_run(mailbox, name):
    build.using("May").start()
    Job.objects.update(name=name)

    mailbox.deliver()

    assert Job.objects.values_list("status", "error_status").get() == ("failed", 500)


def test_a_lost_message_is_sent_again(mailbox, make_overdue):
    build.using("May").start()
    mailbox.messages.clear()
    queue.revive_overdue_jobs()
    assert not mailbox.messages

    make_overdue()
    queue.revive_overdue_jobs()
    mailbox.deliver_all()

    assert Job.objects.get().status == "done"


def test_a_job_that_no_worker_picks_up_fails(mailbox, make_overdue):
    build.using("May").start()

    for _ in range(queue.MAX_UNANSWERED_MESSAGES):
        make_overdue()
        queue.revive_overdue_jobs()

    assert Job.objects.get().error == queue.NO_WORKER


def test_a_job_behind_running_ones_keeps_its_place_but_not_for_ever(mailbox):
    for month in ("May", "June"):
        build.using(month).start()
    Job.objects.filter(pk=mailbox.messages[0][0]).update(
        status="running", overdue_at=timezone.now() + timedelta(hours=1)
    )
    june = Job.objects.filter(status="queued")

    for _ in range(10):
        june.update(overdue_at=timezone.now())
        queue.revive_overdue_jobs()
    assert june.exists()

    june.update(overdue_at=timezone.now(), not_before=timezone.now() - timedelta(minutes=11))
    queue.revive_overdue_jobs()
    assert Job.objects.get(status="failed").error == queue.TOO_BUSY


@pytest.mark.parametrize(("kills", "status"), [(2, "done"), (3, "failed")])
def test_a_job_whose_worker_was_killed_is_run_again_or_failed(mailbox, make_overdue, kills, status):
    build.using("May").start()

    for _ in range(kills):
        troubles.append(Killed())
        with pytest.raises(Killed):
            mailbox.deliver()
        make_overdue()
        queue.revive_overdue_jobs()
    mailbox.deliver_all()

    assert (len(runs), Job.objects.get().status) == (3, status)


def test_a_worker_that_lost_its_lease_cannot_overwrite_the_next_attempt(mailbox, make_overdue):
    def be_overtaken():
        make_overdue()
        queue.revive_overdue_jobs()
        mailbox.deliver()
        raise JobFailed("Too late.")

    troubles.append(be_overtaken)
    build.using("May").start()

    mailbox.deliver()

    assert Job.objects.get().status == "done"


def test_no_more_run_at_once_than_declared_and_the_rest_follow(mailbox):
    for month in ("May", "June"):
        build_alone.using(month).start()
    during_may = []
    troubles.append(lambda: (mailbox.deliver(), during_may.extend(runs)))

    mailbox.deliver_all()

    assert (during_may, runs) == (["May"], ["May", "June"])


def test_only_jobs_that_ended_long_ago_are_pruned(mailbox):
    for month in ("April", "May", "June"):
        build.using(month).start()
    mailbox.deliver()
    Job.objects.filter(status="done").update(finished_at=timezone.now() - timedelta(days=2))
    mailbox.deliver()

    prune()

    assert sorted(job.arguments["args"] for job in Job.objects.all()) == [["June"], ["May"]]


def test_a_job_that_workers_could_not_import_is_refused_when_declared():
    with pytest.raises(ImproperlyConfigured, match="top level"):
        job("Nested")(lambda: None)
    with pytest.raises(ImproperlyConfigured, match="description"):
        job(print)


@pytest.mark.parametrize("option", ["attempts", "timeout", "at_once"])
def test_a_job_that_could_never_run_is_refused_when_declared(option):
    with pytest.raises(ImproperlyConfigured, match=option):
        job("Building", **{option: 0})


@pytest.mark.django_db(transaction=True)
def test_in_a_thread_the_lease_is_renewed_while_the_job_runs(endpoint_options):
    endpoint_options(JOB_LEASE_SECONDS=0.15)

    def wait_for_renewal():
        first = Job.objects.get().overdue_at
        for _ in range(500):
            if Job.objects.get().overdue_at > first:
                return
            time.sleep(0.02)
        raise JobFailed("The lease was never renewed.")

    troubles.append(wait_for_renewal)
    started = queue.start(build.using("May"), worker.in_thread)
    while not started.is_finished:
        time.sleep(0.02)
        started.refresh_from_db()

    assert (started.status, started.attempts) == ("done", 1)


def test_a_project_without_celery_or_without_a_broker_runs_jobs_in_threads():
    program = """
import sys
sys.modules["celery"] = None
import django
from django.conf import settings
apps = ["django.contrib.auth", "django.contrib.contenttypes", "mcp_endpoint"]
settings.configure(INSTALLED_APPS=apps, SECRET_KEY="x")
django.setup()
from mcp_endpoint.jobs.runners import default_runner
print(default_runner().__name__)
del sys.modules["celery"]
print(default_runner().__name__)
"""
    printed = subprocess.run(
        [sys.executable, "-c", program], env={}, capture_output=True, text=True
    )

    assert printed.stdout == "in_thread\nin_thread\n", printed.stderr
