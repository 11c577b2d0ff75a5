import pytest
from clubs.models import LogLine, Note, Pin, current
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_logged_out
from django.utils import timezone

from mcp_endpoint.testing import MCPClient, MCPRefusal


@pytest.fixture
def add_middleware(settings):
    def add(name):
        settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"clubs.middleware.{name}"]

    return add


def titles(host):
    return [note["title"] for note in host.call("list_notes").data["results"]]


def log():
    return [line.text for line in LogLine.objects.order_by("pk")]


def test_each_member_reads_what_rest_gives_them_in_their_time_zone(ann, ben, connect, rest):
    for user, offset in ((ann, "+09:00"), (ben, "Z")):
        found = connect(user).call("list_notes").data
        assert found == rest(user).get("/api/notes/").json()
        [note] = found["results"]
        assert note["id"] == user.note.pk
        assert note["written_at"].endswith(offset)


@pytest.mark.parametrize("tool", ["create_pin", "try_pin"])
def test_another_clubs_note_cannot_be_pinned_or_previewed(ann, ben, connect, rest, tool):
    assert rest(ben).post("/api/pins/", {"note": ann.note.pk}).status_code == 400
    host = connect(ben)
    assert "does not exist" in host.call(tool, note=ann.note.pk).text
    assert host.call("delete_note", id=ann.note.pk).is_error
    assert host.apply(tool, note=ben.note.pk).data["result"]["title"] == "Rowing minutes"
    assert Pin.objects.get().club.name == "Rowing"


def test_resources_and_completions_keep_to_the_club(ann, ben, connect):
    host = connect(ben)
    assert "Rowing" in host.read(f"clubs://notes/{ben.note.pk}")
    with pytest.raises(MCPRefusal, match="No Note matches"):
        host.read(f"clubs://notes/{ann.note.pk}")
    assert host.complete("clubs://notes/{id}", "id", "minutes") == ["Rowing minutes"]


def test_state_that_middleware_leaves_behind_does_not_outlive_the_inner_request(host):
    host.call("list_notes")
    assert timezone.get_current_timezone_name() == "UTC"


@pytest.mark.parametrize("tool", ["create_note", "try_note"])
def test_a_write_is_logged_once_and_its_preview_not_at_all(host, tool):
    host.tools()
    code = host.call(tool, title="Agenda").data["confirmation"]
    assert log() == []
    host.call(tool, title="Agenda", confirmation=code)
    assert log() == ["ann POST /api/notes/"]


def test_middleware_can_check_the_projects_own_token_and_the_view_never_sees_it(
    ann, with_own_token, add_middleware
):
    add_middleware("require_own_token")
    answer = with_own_token(ann, Cookie="sessionid=private").call("echo")
    assert not answer.is_error
    assert ann.auth_token.key not in answer.text
    assert "private" not in answer.text


def test_middleware_that_insists_on_its_own_token_refuses_oauth(host, add_middleware):
    add_middleware("require_own_token")
    assert host.call("list_notes").text == "No token."


def test_an_authenticator_that_picks_the_club_does_so_for_the_view(ann, ben, options, settings):
    settings.MIDDLEWARE = [each for each in settings.MIDDLEWARE if not each.startswith("clubs.")]
    options(AUTHENTICATION_CLASSES=["clubs.authentication.ClubTokenAuthentication"])
    host = MCPClient(ben, headers=ben.headers)
    try:
        host.apply("create_note", title="Regatta")
        assert titles(host) == ["Rowing minutes", "Regatta"]
    finally:
        del current.club


def test_remote_user_middleware_does_not_sign_the_caller_out(host, settings):
    settings.MIDDLEWARE = [
        *settings.MIDDLEWARE,
        "django.contrib.auth.middleware.RemoteUserMiddleware",
    ]
    signed_out = []

    def note(user, **kwargs):
        signed_out.append(user)

    user_logged_out.connect(note)
    assert titles(host) == ["Chess minutes"]
    assert signed_out == []


def test_a_host_that_accepts_compression_still_gets_its_answer(ann, with_own_token, settings):
    ann.note.club.note_set.bulk_create([Note(club=ann.note.club, title="x" * 99)] * 9)
    # Only the inner request passes the compressing middleware, as the test client cannot unzip.
    host = with_own_token(ann, **{"Accept-Encoding": "gzip"})
    settings.MCP_ENDPOINT = {**settings.MCP_ENDPOINT, "INNER_MIDDLEWARE": settings.MIDDLEWARE}
    settings.MIDDLEWARE = []
    assert len(titles(host)) == 10


def test_djangos_site_cache_keeps_members_apart(ann, ben, connect, settings):
    settings.MIDDLEWARE = [
        "django.middleware.cache.UpdateCacheMiddleware",
        *settings.MIDDLEWARE,
        "django.middleware.cache.FetchFromCacheMiddleware",
    ]
    assert titles(connect(ann)) == ["Chess minutes"]
    assert titles(connect(ben)) == ["Rowing minutes"]
    connect(ben).apply("update_note", id=ben.note.pk, title="Regatta")
    assert titles(connect(ben)) == ["Regatta"]


def test_caches_that_go_by_the_authorization_header_keep_members_apart(
    ann, ben, connect, add_middleware
):
    assert connect(ann).call("titles_notes").data == {"results": ["Chess minutes"]}
    assert connect(ben).call("titles_notes").data == {"results": ["Rowing minutes"]}
    add_middleware("cache_by_header")
    hosts = [connect(ann), connect(ben)] * 2
    assert [titles(host) for host in hosts] == [["Chess minutes"], ["Rowing minutes"]] * 2


def test_async_only_middleware_runs(ann, ben, connect, add_middleware):
    add_middleware("greet")
    host = connect(ann)
    assert host.call("echo").data["greeting"] == "Hello, ann"
    assert titles(host) == ["Chess minutes"]
    assert not host.call("try_note", title="Only previewed").is_error
    assert Note.objects.count() == 2


@pytest.mark.parametrize(
    ("standing", "answer"),
    [
        ("new", "redirected to /terms/?token=[redacted] (status 302)"),
        ("unpaid", "Pay your dues & return"),
        ("banned", "You do not have permission"),
        ("unlucky", "The server failed unexpectedly"),
    ],
)
def test_middlewares_refusal_is_the_tools_answer(host, add_middleware, standing, answer):
    add_middleware("answer_instead")
    User.objects.update(first_name=standing)
    for result in (host.call("list_notes"), host.call("create_note", title="No")):
        assert result.is_error
        assert answer in result.text
    assert ("list_notes" in host.tools()) == (standing != "banned")


def test_middlewares_own_answer_is_a_reads_result_and_never_an_applied_write(ann, add_middleware):
    code = MCPClient(ann).call("create_note", title="No").data["confirmation"]
    add_middleware("answer_instead")
    host = MCPClient(ann)
    assert host.call("list_notes").data == {"closed": "For stocktaking."}
    for confirming in ({}, {"confirmation": code}):
        result = host.call("create_note", title="No", **confirming)
        assert result.is_error
        assert "changed nothing: closed: For stocktaking." in result.text
    assert Note.objects.count() == 1


def test_view_and_exception_hooks_run(host, add_middleware):
    add_middleware("GuardByRouteName")
    assert host.call("list_pins").text == "Pins are switched off."
    assert {"list_pins", "list_notes"} & host.tools().keys() == {"list_notes"}
    assert host.call("translate_notes").text == "Not in your plan."


def test_a_crash_in_the_view_lets_middleware_finish_and_gives_a_reference(host, caplog):
    assert "Give its operator the reference" in host.call("translate_notes").text
    assert "NotImplementedError" in caplog.text


def test_a_decorator_in_the_url_configuration_applies(host):
    assert "redirected to /staff/" in host.call("treasury").text
    User.objects.update(is_staff=True)
    assert host.call("treasury").data == {"balance": 100}


def test_the_list_can_be_narrowed(ann, ben, host, options):
    options(INNER_MIDDLEWARE=["clubs.middleware.choose_club"])
    [note] = host.call("list_notes").data["results"]
    assert note["written_at"].endswith("Z")
    options(INNER_MIDDLEWARE=[])
    assert titles(host) == ["Chess minutes", "Rowing minutes"]


@pytest.mark.django_db(transaction=True)
def test_commit_hooks_have_the_club_and_one_that_fails_leaves_the_write_applied(ann, host, caplog):
    result = host.apply("announce_note", id=ann.note.pk)
    assert result.data == {"status": "applied", "result": {"announced": True}}
    assert Note.objects.get().archived
    assert log() == [f"ann POST /api/notes/{ann.note.pk}/announce/", "Told Chess"]
    assert "ZeroDivisionError" in caplog.text
