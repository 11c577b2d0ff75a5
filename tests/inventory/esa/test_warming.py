import time

import pytest

from inventory.esa import cache_flags, tasks, warming
from inventory.esa.models import Post, Search
from inventory.models import Item
from mcp_endpoint.models import Job
from tests.esa_stand_in import Reply


@pytest.fixture
def link(esa):
    def create(number, **fields):
        esa.write(number)
        url = f"https://acme.esa.io/posts/{number}"
        return Item.objects.create(sku=f"S{number}", name="Box", **{"esa_url": url} | fields)

    return create


def stored():
    return sorted(Post.objects.values_list("number", flat=True))


def test_posts_that_active_items_link_to_are_fetched(link):
    link(1)
    link(2, active=False)
    link(3, esa_url="https://example.test/posts/3")

    tasks.warm()

    assert stored() == [1]


def test_a_post_is_renewed_shortly_before_it_gets_old_and_no_sooner(link, esa, let_pass):
    link(1)
    tasks.warm()

    let_pass(minutes=3)
    tasks.warm()
    assert len(esa.requests) == 1

    let_pass(minutes=1)
    tasks.warm()
    assert len(esa.requests) == 2


def test_a_post_read_lately_is_renewed_and_one_that_is_only_stored_is_not(
    get_post, link, esa, let_pass
):
    link(2)
    tasks.warm()
    Item.objects.update(esa_url="")
    get_post(1)
    let_pass(minutes=10)
    esa.requests.clear()

    tasks.warm()

    assert esa.requests == ["/v1/teams/acme/posts/1"]


def test_lately_counts_from_the_last_read(settings, tmp_path, monkeypatch):
    # Redis has a clock of its own.
    files = "django.core.cache.backends.filebased.FileBasedCache"
    settings.CACHES = {"default": {"BACKEND": files, "LOCATION": str(tmp_path)}}
    address, start = ("acme", 1), time.time()

    def is_wanted_after(hours):
        monkeypatch.setattr(time, "time", lambda: start + hours * 3600)
        return bool(cache_flags.flagged("read", [address]))

    cache_flags.flag_read(address)
    assert is_wanted_after(hours=3)
    cache_flags.flag_read(address)
    assert is_wanted_after(hours=6)
    assert not is_wanted_after(hours=8)


def test_warming_leaves_half_of_the_rate_limit_for_people(link, get_post, esa):
    esa.limit = 10
    for number in range(1, 13):
        link(number)

    tasks.warm()
    tasks.warm()

    assert len(esa.requests) == 5
    assert get_post(12).status_code == 200


def test_a_broken_link_is_tried_once_and_holds_up_no_other(link, esa):
    link(1)
    link(2)
    del esa.posts["acme", 1]

    tasks.warm()
    tasks.warm()

    assert (stored(), len(esa.requests)) == ([2], 2)


def test_a_round_ends_when_esa_is_down(link, esa):
    link(1)
    link(2)
    esa.always = Reply(500)

    tasks.warm()

    assert len(esa.requests) == 1


def test_a_post_that_failed_in_an_outage_is_warmed_again_sooner_than_a_broken_link(
    link, esa, monkeypatch
):
    monkeypatch.setattr(warming, "SKIP_FAILED_SECONDS", 0)
    link(1)
    link(2)
    esa.script += [Reply(404), Reply(500)]

    tasks.warm()
    tasks.warm()

    assert stored() == [2]


def test_teams_off_the_allow_list_are_not_warmed(link, get_post, esa, settings, let_pass):
    link(2)
    get_post(1)
    let_pass(minutes=10)
    settings.ESA_TEAMS = ["north"]

    tasks.warm()

    assert len(esa.requests) == 1


def test_without_a_token_no_job_is_started(link, settings):
    link(1)
    settings.ESA_API_TOKEN = ""

    tasks.warm()

    assert not Job.objects.exists()


def test_copies_that_nobody_has_wanted_for_long_are_deleted(get_post, search, settings, let_pass):
    get_post()
    search("box")
    settings.ESA_API_TOKEN = ""

    let_pass(days=2)
    tasks.warm()
    assert (Post.objects.count(), Search.objects.count()) == (1, 0)

    let_pass(days=29)
    tasks.warm()
    assert not Post.objects.exists()


def test_a_post_is_read_although_the_cache_is_out_of_reach(get_post, settings, tmp_path, caplog):
    settings.CACHES = {
        "default": {
            "BACKEND": "django.core.cache.backends.redis.RedisCache",
            "LOCATION": f"unix://{tmp_path}/nothing.sock",
        }
    }

    response = get_post()

    assert response.status_code == 200
    assert "cache is out of reach" in caplog.text
