import pytest

from inventory.esa.models import Post
from mcp_endpoint.models import Job
from tests.esa_stand_in import TOKEN

POST_ONE = "/api/v1/esa/post/?team_name=acme&post_number=1"


def test_the_first_request_is_accepted_and_the_next_has_the_post(api, esa):
    first = api.get(POST_ONE)
    post = api.get(POST_ONE).json()

    assert (first.status_code, first["Retry-After"]) == (202, "1")
    assert post.pop("fetched_at")
    assert post == {
        "category": "Warehouse",
        "title": "Packing guide",
        "body_md": "Fold the box.",
        "url": "https://acme.esa.io/posts/1",
        "updated_at": "2026-04-01T00:30:00Z",
        "stale": False,
    }


def test_a_fresh_post_is_served_without_a_job(get_post, esa):
    get_post()
    Job.objects.all().delete()

    assert get_post().status_code == 200
    assert not Job.objects.exists()
    assert esa.requests == ["/v1/teams/acme/posts/1"]


def test_an_old_post_is_fetched_again(get_post, esa, let_pass):
    get_post()
    esa.write(1, body_md="Tape the box.")
    let_pass(minutes=6)

    assert get_post().data["body_md"] == "Tape the box."


def test_escapes_in_a_title_are_undone_and_the_body_is_kept_as_written(get_post, esa):
    esa.write(1, name="A&#47;B &#35;2 &amp;", body_md="  字下げ\r\n\n")

    post = get_post().data

    assert (post["title"], post["body_md"]) == ("A/B #2 &amp;", "  字下げ\r\n\n")


@pytest.mark.parametrize(("sent", "stored"), [("a\x00b\ud83dc😀", "abc😀"), (None, ""), ("", "")])
def test_a_body_that_a_database_would_refuse_is_still_read(get_post, esa, sent, stored):
    esa.write(1, body_md=sent)

    assert get_post().data["body_md"] == stored


def test_the_token_is_not_stored_even_if_the_wiki_holds_it(get_post, esa):
    esa.write(1, name=TOKEN, body_md=f"Our token is {TOKEN}.")

    assert TOKEN not in get_post().text
    assert Post.objects.get().body_md == "Our token is [redacted]."


@pytest.mark.parametrize(
    "url",
    [
        "https://acme.esa.io/posts/1",
        " https://ACME.esa.io/posts/1/ ",
        "acme.esa.io/posts/1",
        "https://acme.esa.io/posts/1/edit",
        "https://acme.esa.io/posts/1/revisions/3",
        "https://acme.esa.io/posts/1#comment-456",
        "https://acme.esa.io/posts/1?from=chat#梱包",
    ],
)
def test_a_pasted_link_names_its_post(get_post, esa, url):
    assert get_post(url=url).data["title"] == "Packing guide"
    assert esa.requests == ["/v1/teams/acme/posts/1"]


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ({"url": "https://esa-pages.io/p/sharing/1/posts/1/ab.html"}, "shared page"),
        ({"url": "https://acme.esa.io.example.test/posts/1"}, "post's link"),
        ({"url": "https://example.test/acme.esa.io/posts/1"}, "post's link"),
        ({"url": "https://acme.esa.io/posts/1x"}, "post's link"),
        ({"url": "https://acme.esa.io/posts/9999999999"}, "post's link"),
        ({"url": "https://acme.esa.io/posts/1", "post_number": 2}, "another post"),
        ({"team_name": "../user"}, "letters, digits"),
        ({"team_name": "acme/posts/2?"}, "letters, digits"),
        ({"team_name": "ａｃｍｅ"}, "letters, digits"),
        ({"team_name": "a" * 64}, "letters, digits"),
        ({"team_name": ""}, "Name the team"),
        ({"post_number": 0}, "post_number"),
        ({"post_number": 2**31}, "post_number"),
        ({"post_number": "1/../2"}, "post_number"),
        ({"post_number": ""}, "Give url"),
        ({"offset": -1}, "offset"),
    ],
)
def test_a_bad_address_is_refused_before_esa_is_asked(get_post, esa, arguments, hint):
    response = get_post(**arguments)

    assert response.status_code == 400
    assert hint in response.text
    assert esa.requests == []


def test_the_only_allowed_team_need_not_be_named(api, get_post, settings):
    settings.ESA_TEAMS = ["acme"]

    assert get_post(team_name="").data["title"] == "Packing guide"


def test_a_team_off_the_allow_list_is_refused_even_if_stored(get_post, settings):
    get_post()
    settings.ESA_TEAMS = ["north", "south"]

    for response in (get_post(), get_post(url="https://acme.esa.io/posts/1")):
        assert response.status_code == 400
        assert "north, south" in response.text


def test_an_offset_past_the_end_names_the_length(get_post):
    assert get_post(offset=9).data["body_md"] == "box."
    assert "only 13 characters" in get_post(offset=14).text


@pytest.mark.parametrize("token", ["", "two words", "トークン"])
def test_without_a_usable_token_the_answer_says_what_to_set(get_post, search, esa, settings, token):
    settings.ESA_API_TOKEN = token

    for response in (get_post(), search("box")):
        assert response.status_code == 503
        assert "ESA_API_TOKEN" in response.data["detail"]
    assert esa.requests == []
