from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db.models import F
from rest_framework.test import APIRequestFactory, force_authenticate

from mcp_endpoint.jobs import JobFailed, Pending, RetryJob, queue, runners
from mcp_endpoint.models import Job
from tests.mcp_endpoint.jobs.reports import ReportView, build, troubles


def get(**arguments):
    request = APIRequestFactory().get("/", {"month": "May", **arguments})
    force_authenticate(request, User(is_staff=True))
    return ReportView.as_view()(request).render()


def let_pass(**duration):
    moments = ("created_at", "not_before", "finished_at")
    Job.objects.update(**{field: F(field) - timedelta(**duration) for field in moments})


def test_creating_the_response_touches_no_database():
    assert Pending(build.using("May")).status_code == 202


def test_polling_queues_one_job_and_ends_with_its_result(mailbox):
    assert [get().status_code, get().status_code] == [202, 202]
    assert len(mailbox.messages) == 1

    mailbox.deliver()

    assert get().data == {"month": "May", "total": 42}


def test_everyone_who_polls_hears_of_a_failure_and_later_the_work_starts_anew(mailbox):
    troubles.append(JobFailed("No such month.", status=404))
    get()
    mailbox.deliver()

    for response in (get(), get()):
        assert (response.status_code, response.data) == (404, {"detail": "No such month."})
        assert "Retry-After" not in response

    let_pass(seconds=10)
    assert get().status_code == 202


def test_a_client_that_polls_slowly_also_hears_of_the_failure(mailbox):
    troubles.append(JobFailed("No such month."))
    get()
    mailbox.deliver()
    let_pass(minutes=30)

    assert [get().status_code, get().status_code] == [502, 202]


@pytest.mark.parametrize("trouble", [None, RetryJob("Busy."), JobFailed("No such month.")])
def test_the_fallback_is_served_once_the_job_is_slow_or_in_trouble(mailbox, trouble):
    assert get(estimate=True).status_code == 202
    if trouble:
        troubles.append(trouble)
        mailbox.deliver()
    else:
        let_pass(seconds=3)

    response = get(estimate=True)

    assert (response.status_code, response.data["total"]) == (200, 40)


def test_a_dead_broker_is_reported_by_the_first_request(mailbox, monkeypatch):
    def refuse(*message):
        raise runners.RunnerUnreachable

    monkeypatch.setitem(runners.RUNNERS, "celery", refuse)

    response = get()

    assert (response.status_code, response.data["detail"]) == (503, queue.NO_BROKER)
    let_pass(seconds=int(response["Retry-After"]))
    monkeypatch.setitem(runners.RUNNERS, "celery", mailbox)
    assert get().status_code == 202


@pytest.mark.parametrize("failure", [JobFailed, RetryJob])
@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_what_is_left_of_the_wait_that_the_job_named(mailbox, failure, status):
    troubles.extend([failure("Busy.", status=status, after=600)] * 3)
    get()
    mailbox.deliver_all()
    let_pass(seconds=200)

    response = get()

    assert response.status_code == status
    assert 390 < int(response["Retry-After"]) <= 400
