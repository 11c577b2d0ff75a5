import gzip
import json

import pytest

from inventory.esa import client
from inventory.esa.models import Post
from mcp_endpoint.models import Job
from tests.esa_stand_in import TOKEN, EsaStandIn, Reply

OUTAGES = {
    "400": (Reply(400), 502, "(400)", 1),
    "402": (Reply(402), 502, "unpaid", 1),
    "405 with no body": (Reply(405, b""), 502, "405", 1),
    "429": (Reply(429, headers={"Retry-After": 855}), 503, "rate limit", 1),
    "500": (Reply(500), 502, "(500)", 3),
    "a proxy's HTML": (Reply(502, b"<h1>Bad Gateway</h1>"), 502, "(502)", 3),
    "not JSON": (Reply(200, b"<html>Sign in</html>"), 502, "not JSON", 3),
    "not UTF-8": (Reply(200, b'{"name": "\xff"}'), 502, "not JSON", 3),
    "nested too deep": (Reply(200, b"[" * 100_000), 502, "not JSON", 3),
    "JSON of another shape": (Reply(200, b"[1]"), 502, "expected fields", 1),
    "null": (Reply(200, b"null"), 502, "expected fields", 1),
    "cut in the body": (Reply(fault="cut"), 502, "was cut", 3),
    "cut before the headers": (Reply(fault="drop"), 502, "was cut", 3),
}


@pytest.mark.parametrize(("reply", "status", "hint", "requests"), OUTAGES.values(), ids=OUTAGES)
def test_a_failure_is_named_after_bounded_retries(
    get_post, esa, caplog, reply, status, hint, requests
):
    esa.always = reply

    response = get_post()

    assert response.status_code == status
    assert hint in response.data["detail"]
    assert "Words from esa" not in response.text
    assert len(esa.requests) == requests
    assert TOKEN not in response.text + caplog.text + str(Job.objects.values().get())


@pytest.mark.parametrize("reply", [outage[0] for outage in OUTAGES.values()], ids=OUTAGES)
def test_in_an_outage_the_stored_copy_is_served_with_its_age(get_post, esa, let_pass, reply):
    get_post()
    let_pass(hours=1)
    esa.always = reply

    post = get_post().data

    assert (post["body_md"], post["stale"]) == ("Fold the box.", True)
    assert post["age_seconds"] == pytest.approx(3600, abs=60)


@pytest.mark.parametrize(("refusal", "status"), [(401, 502), (403, 502), (404, 404)])
def test_a_refusal_drops_the_copy_and_says_which_it_was(get_post, esa, let_pass, refusal, status):
    get_post()
    let_pass(hours=1)
    esa.always = Reply(refusal)

    response = get_post()

    assert response.status_code == status
    assert f"({refusal})" in response.data["detail"]
    assert not Post.objects.exists()
    assert len(esa.requests) == 2


def test_a_passing_failure_is_retried_unnoticed(get_post, esa):
    esa.script += [Reply(500), Reply(fault="cut")]

    assert get_post().data["stale"] is False


@pytest.mark.parametrize("trickle", [False, True], ids=["silence", "trickle"])
def test_an_answer_that_never_ends_times_out(get_post, esa, settings, trickle):
    settings.ESA_TIMEOUT = 0.1
    if trickle:
        esa.always = Reply(fault="trickle")
    else:
        esa.hang()

    response = get_post()

    assert response.status_code == 504
    assert "in time" in response.data["detail"]


def test_a_server_that_is_down_is_named(get_post, settings):
    with EsaStandIn() as stopped:
        settings.ESA_API_URL = stopped.url

    assert "cannot be reached" in get_post().data["detail"]


@pytest.mark.parametrize("compressed", [False, True])
def test_an_oversized_answer_is_refused(get_post, esa, compressed):
    body = b" " * (client.MAX_RESPONSE_BYTES + 1)
    gzipped = Reply(200, gzip.compress(body, 1), {"Content-Encoding": "gzip"})
    esa.always = gzipped if compressed else Reply(200, body)

    assert "larger than 16 MB" in get_post().data["detail"]


def test_a_redirect_is_not_followed(get_post, esa):
    with EsaStandIn() as elsewhere:
        esa.always = Reply(302, headers={"Location": f"{elsewhere.url}/v1/teams/acme/posts/1"})

        assert "ESA_API_URL" in get_post().data["detail"]
        assert elsewhere.requests == []


def test_a_refused_token_is_told_of_the_scope_that_it_needs(get_post, esa):
    esa.always = Reply(401)

    assert "read:post" in get_post().data["detail"]


def test_a_search_of_an_unknown_team_speaks_of_the_team_and_not_of_a_link(search, esa):
    esa.always = Reply(404)

    response = search("box")

    assert response.status_code == 404
    assert response.data["detail"] == "esa has no team called acme (404). Check team_name."


def test_a_search_answer_without_a_total_counts_the_posts_so_far(search, esa):
    esa.always = Reply(200, json.dumps({"posts": list(esa.posts.values())}).encode())

    assert search("box").data["count"] == 1
    assert search("box", cursor="50").data["count"] == 51
