import json

import pytest
from django.test import Client

from inventory.esa import client as _client
from inventory.esa.models import Post
from tests.esa_stand_in import WEBHOOK_SECRET, Reply, event, signature


@pytest.fixture
def deliver(esa, settings):
    settings.ESA_WEBHOOK_SECRET = WEBHOOK_SECRET

    def post(body, signed=None, path="/webhooks/esa/"):
        headers = {"X-Esa-Signature": signature(body) if signed is None else signed}
        client = Client(enforce_csrf_checks=True)
        return client.post(path, body, "application/json", headers=headers)

    return post


@pytest.mark.parametrize("kind", ["post_update", "post_archive", "post_restore"])
@pytest.mark.parametrize("path", ["/webhooks/esa/", "/webhooks/esa"])
def test_a_changed_post_is_fetched_again_not_taken_from_the_event(
    deliver, get_post, esa, kind, path
):
    get_post()
    esa.write(1, body_md="Tape the box.")

    assert deliver(event(kind), path=path).status_code == 200
    assert Post.objects.get().body_md == "Tape the box."
    assert get_post().data["stale"] is False


def test_a_changed_post_is_stale_until_it_can_be_fetched(deliver, get_post, esa):
    get_post()
    esa.always = Reply(500)

    deliver(event("post_update"))

    assert get_post().data["stale"] is True


@pytest.fixture
def overtake_next_fetch(deliver, esa, monkeypatch):
    """Post 1 changes, and the webhook says so, while esa's answer is still on its way."""
    get = _client.get

    def arrange(kind):
        def get_and_be_overtaken(*arguments, **options):
            monkeypatch.setattr(_client, "get", get)
            answer = get(*arguments, **options)
            esa.write(1, body_md="Tape the box.")
            if kind == "post_delete":
                esa.posts.clear()
            deliver(event(kind))
            return answer

        monkeypatch.setattr(_client, "get", get_and_be_overtaken)

    return arrange


def test_a_change_announced_during_a_fetch_is_fetched_too(deliver, get_post, overtake_next_fetch):
    get_post()
    overtake_next_fetch("post_update")

    deliver(event("post_update"))

    assert Post.objects.get().body_md == "Tape the box."


def test_a_change_announced_during_the_first_fetch_is_fetched_too(get_post, overtake_next_fetch):
    overtake_next_fetch("post_update")

    assert get_post().data["body_md"] == "Tape the box."


def test_a_post_deleted_during_its_fetch_is_not_kept(get_post, overtake_next_fetch):
    overtake_next_fetch("post_delete")

    assert get_post().status_code == 404
    assert not Post.objects.exists()


def test_a_search_that_a_change_overtook_is_not_fresh(search, overtake_next_fetch):
    overtake_next_fetch("post_delete")

    search("box")

    assert search("box").data["count"] == 0


def test_a_deleted_post_is_dropped_at_once(deliver, get_post, esa):
    get_post()

    deliver(event("post_delete"))

    assert not Post.objects.exists()
    assert len(esa.requests) == 1


def test_a_new_post_shows_in_a_stored_search(deliver, search, esa):
    search("box")
    esa.write(2)

    deliver(event("post_create", 2))

    assert search("box").data["count"] == 2


@pytest.mark.parametrize(
    "body",
    [
        event("comment_create"),
        event("post_update", 2),
        event("post_update", team="../other"),
        json.dumps({"kind": "member_join", "team": {"name": "acme"}}).encode(),
    ],
)
def test_other_events_and_posts_that_nobody_reads_cost_no_request(deliver, get_post, esa, body):
    get_post()

    assert deliver(body).status_code == 200
    assert len(esa.requests) == 1


@pytest.mark.parametrize("signed", ["", "sha256=", "sha256=é", signature(event("post_update"))])
def test_a_wrong_signature_changes_nothing(deliver, get_post, signed):
    get_post()

    assert deliver(event("post_delete"), signed).status_code == 403
    assert Post.objects.exists()


def test_with_no_secret_the_webhook_is_off(deliver, settings):
    settings.ESA_WEBHOOK_SECRET = ""
    body = event("post_delete")

    assert deliver(body, signature(body, secret="")).status_code == 404


@pytest.mark.parametrize(
    "body",
    [
        b"kind=post_update",
        b"[]",
        b'{"kind": "post_update"}',
        event("post_update", "1"),
        event("post_update", 2**70),
        event("post_update", team="a\x00"),
    ],
)
def test_a_signed_body_of_another_shape_is_a_bad_request(deliver, body):
    assert deliver(body).status_code == 400
