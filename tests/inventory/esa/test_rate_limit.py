import time

import pytest
from django.utils import timezone
from django.utils.http import http_date

from inventory.esa import quota
from inventory.esa.models import Quota
from mcp_endpoint.jobs import JobFailed, RetryJob
from tests.esa_stand_in import EsaStandIn, Reply


def test_after_a_429_nothing_else_is_asked_until_the_wait_is_over(get_post, search, esa):
    esa.script.append(Reply(429, headers={"Retry-After": 855}))

    for response in (get_post(1), get_post(2), search("box")):
        assert "Try again in 85" in response.data["detail"]
        assert response.status_code == 503
        assert 840 < int(response["Retry-After"]) <= 855
    assert len(esa.requests) == 1

    Quota.objects.update(paused_until=timezone.now())
    assert search("packing").status_code == 200


def test_no_request_is_sent_once_the_headers_say_that_none_is_left(get_post, esa):
    esa.limit = 2
    for number in (2, 3, 4):
        esa.write(number)

    assert [get_post(number).status_code for number in (1, 2, 3)] == [200, 200, 503]
    assert len(esa.requests) == 2

    Quota.objects.update(resets_at=timezone.now())
    assert get_post(4).status_code == 200


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        (lambda now: {"retry-after": "120"}, 120),
        (lambda now: {"retry-after": http_date(now + 120)}, 120),
        (lambda now: {"x-ratelimit-reset": str(now + 300)}, 300),
        (lambda now: {"retry-after": "120", "x-ratelimit-reset": str(now + 300)}, 120),
        (lambda now: {"retry-after": "soon", "x-ratelimit-limit": "-1"}, 60),
        (lambda now: {"retry-after": "9999999999", "x-ratelimit-limit": "9999999999"}, 3600),
        (lambda now: {}, 60),
    ],
)
def test_the_pause_follows_the_headers(db, headers, seconds):
    with pytest.raises(JobFailed):
        quota.record(429, headers(int(time.time())))

    pause = Quota.objects.get().paused_until - timezone.now()
    assert pause.total_seconds() == pytest.approx(seconds, abs=10)


def test_a_short_wait_is_a_retry_at_that_time(db):
    with pytest.raises(RetryJob) as retry:
        quota.record(429, {"retry-after": "5", "x-ratelimit-remaining": "0"})

    assert retry.value.after in (4, 5)
    assert Quota.objects.get().resets_at == Quota.objects.get().paused_until


def test_an_answer_does_not_give_back_what_requests_under_way_have_spent(db):
    def answer(remaining):
        headers = {"x-ratelimit-remaining": str(remaining), "x-ratelimit-reset": reset}
        quota.record(200, headers)

    reset = str(int(time.time()) + 600)
    answer(2)
    quota.spend()
    quota.spend()
    answer(1)

    with pytest.raises(JobFailed, match="used up"):
        quota.spend()


def test_requests_that_never_reached_esa_spend_nothing(get_post, settings):
    with EsaStandIn() as stopped:
        settings.ESA_API_URL = stopped.url

    get_post()

    assert Quota.objects.get().remaining == 300
