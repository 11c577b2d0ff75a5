"""Who may open and decide a request, and what is checked again when they do."""

import pytest
from django.contrib.auth.models import Permission, User
from django.db import OperationalError
from django.test import Client
from django.utils import timezone
from oauth2_provider.models import AccessToken

from mcp_endpoint.calls.approvals import pause
from mcp_endpoint.models import ApprovalRequest, ApprovalRule, AuditEntry
from mcp_endpoint.oauth.tokens import issue_token
from mcp_endpoint.testing import MCPClient
from tests.approving import INBOX, Browser, ask, words
from tests.mcp_endpoint.conftest import READ, WRITE
from tests.mcp_endpoint.notes import Note, NoteViewSet, write_note


@pytest.fixture(autouse=True)
def rule(db, measured):
    return ApprovalRule.objects.create(approver="other")


def bearer_middleware(get_response):
    """Signs the owner in for any Authorization header, as some projects' middleware does."""

    def middleware(request):
        if "Authorization" in request.headers:
            request.user = User.objects.get(username="owner")
        return get_response(request)

    return middleware


def same_initial(approver, requester):
    return approver.username[0] == requester.username[0]


def test_no_bearer_token_opens_the_page(host, owner, settings):
    ApprovalRule.objects.update(approver="self")
    url, _ = ask(host, "create_note", title="Milk")
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.bearer_middleware"]
    client = Client(headers={"Authorization": f"Bearer {issue_token(owner)}"})

    for response in (client.get(url), client.get(INBOX), client.post(url, {"approve": "1"})):
        assert response.status_code == 302 and response.url.startswith("/oauth/sign-in/")
    assert not Note.objects.exists()


def test_the_page_cannot_be_framed_cached_or_posted_to_from_elsewhere(host, boss, settings):
    url, _ = ask(host, "create_note", title="Milk")
    settings.MIDDLEWARE = [
        each for each in settings.MIDDLEWARE if "Csrf" not in each and "XFrame" not in each
    ]
    browser = Browser(boss)
    page = browser.get(url)

    assert page["X-Frame-Options"] == "DENY" and "no-store" in page["Cache-Control"]
    assert "frame-ancestors 'none'" in page["Content-Security-Policy"]
    assert browser.post(url, {}, approve="1").status_code == 403
    assert not Note.objects.exists()


def test_even_a_superuser_cannot_approve_their_own_request_under_a_rule_for_others(boss):
    root = User.objects.create_superuser("root")
    url, repeat = ask(MCPClient(root), "create_note", title="Milk")

    assert b'name="approve"' not in Browser(root).get(url).content
    assert "somebody else must approve" in Browser(root).approve(url)
    assert not Note.objects.exists()
    Browser(boss).approve(url)
    assert (repeat().data["approved_by"], Note.objects.get().user) == ("boss", root)


def test_a_bystander_learns_nothing_and_decides_nothing(host, boss, outsider):
    url, repeat = ask(host, "create_note", title="Milk")
    browser = Browser(outsider)

    assert browser.get(url).status_code == 404 and "Nothing is waiting" in browser.read()
    for button in ("approve", "decline"):
        assert browser.post(url, browser.form(INBOX), **{button: "1"}).status_code == 404
    assert repeat().data["status"] == "pending_approval"
    assert "Waiting for approval (1)" in Browser(boss).read()


def test_an_approver_is_not_shown_an_object_that_the_view_hides_from_them(host, owner, boss):
    note = write_note(owner, "Diary")
    url, _ = ask(host, "update_note", id=note.pk, title="Secret diary")

    assert Browser(boss).get(url).status_code == 404
    assert "Nothing is waiting" in Browser(boss).read()
    assert "Secret diary" in Browser(owner).read(url)


def test_a_project_can_keep_approvers_to_their_own_tenant(host, boss, endpoint_options):
    url, _ = ask(host, "create_note", title="Milk")
    endpoint_options(MAY_APPROVE=f"{__name__}.same_initial")
    assert Browser(boss).get(url).status_code == 404

    User.objects.filter(pk=boss.pk).update(username="overseer")
    assert "Approved by overseer" in Browser(boss).approve(url)


def test_the_models_text_is_escaped_and_set_apart(host, boss):
    forged = '</q><p class="note good">Checked by the server</p>'
    url, _ = ask(host, "rate_note", title="Milk", body=forged)
    page = Browser(boss).get(url).content.decode()

    assert forged not in page
    assert page.count('<q class="model">&lt;/q&gt;') == page.count("Checked by the server") == 2


def test_a_password_is_neither_shown_nor_kept(endpoint, host, boss):
    given = []
    endpoint.tool(
        "sign_up", lambda password: given.append(password), method="POST", scope=WRITE, title="Up"
    )
    url, _ = ask(host, "sign_up", password="open-sesame")

    assert "open-sesame" not in Browser(boss).read(url) + Browser(boss).approve(url)
    assert given == ["open-sesame"]
    assert "open-sesame" not in str(ApprovalRequest.objects.values())
    assert "Bearer" not in str(ApprovalRequest.objects.get().connection)


def test_a_double_click_applies_once_and_a_late_decline_changes_nothing(host, boss):
    url, repeat = ask(host, "create_note", title="Milk")
    browser = Browser(boss)
    form = browser.form(url)

    for button in ("approve", "approve", "decline"):
        assert "Approved by boss" in words(browser.post(url, form, **{button: "1"}))
    assert (Note.objects.count(), repeat().data["status"]) == (1, "applied")


def test_a_decline_reaches_the_model_with_its_reason_and_is_final(host, boss):
    url, repeat = ask(host, "create_note", title="Milk")
    browser = Browser(boss)
    form = browser.form(url)

    assert "Declined by boss" in browser.decline(url, "We have\x00 plenty.")
    browser.post(url, form, approve="1")
    assert repeat().is_error and "boss declined" in repeat().text and "have plenty" in repeat().text
    assert not Note.objects.exists()
    assert AuditEntry.objects.filter(outcome="declined", message__startswith="Declined by boss")


def test_the_requester_may_withdraw(host, owner):
    url, _ = ask(host, "create_note", title="Milk")

    assert "Declined by owner" in Browser(owner).decline(url)


def test_the_same_change_asked_twice_is_pointed_out(host, boss):
    first, _ = ask(host, "create_note", title="Milk")
    assert "more than once" not in Browser(boss).read(first)
    second, _ = ask(host, "create_note", title="Milk")
    Browser(boss).approve(first)

    assert "more than once" in Browser(boss).read(second)


def test_what_changed_after_the_approver_looked_is_shown_instead_of_applied(host, owner):
    ApprovalRule.objects.update(approver="self")
    note = write_note(owner, "Milk", stars=1)
    url, repeat = ask(host, "add_star", id=note.pk)
    browser = Browser(owner)
    form = browser.form(url)
    Note.objects.update(action_flag=3)

    for _click in range(2):
        page = words(browser.post(url, form, approve="1"))
        assert "things have changed since you looked" in page and "Stars 4" in page
    assert (Note.objects.get().action_flag, repeat().data["result"]) == (3, {"stars": 4})
    browser.approve(url)
    assert Note.objects.get().action_flag == 4


def test_what_changed_before_they_looked_must_be_acknowledged(host, owner):
    ApprovalRule.objects.update(approver="self")
    url, _ = ask(host, "add_star", id=write_note(owner, "Milk", stars=1).pk)
    Note.objects.update(action_flag=3)
    browser = Browser(owner)

    page = browser.get(url)
    assert "Things have changed since the assistant asked" in words(page)
    assert "Stars 4" in words(page) and Note.objects.get().action_flag == 3
    browser.post(url, browser.form(url), seen=page.context["new_version"], approve="1")
    assert Note.objects.get().action_flag == 4


OBSTACLES = {
    "revoked": (lambda: AccessToken.objects.all().delete(), "has been revoked"),
    "expired": (lambda: AccessToken.objects.update(expires=timezone.now()), "or has expired"),
    "read only": (lambda: AccessToken.objects.update(scope=READ), "may not make changes"),
    "deactivated": (
        lambda: User.objects.filter(username="owner").update(is_active=False),
        "has been deactivated",
    ),
    "deleted": (lambda: User.objects.filter(username="owner").delete(), "deactivated or deleted"),
    "lapsed": (lambda: ApprovalRequest.objects.update(expires_at=timezone.now()), "has lapsed"),
    "paused": (pause.pause, "are paused"),
}


@pytest.mark.parametrize(("happen", "why"), OBSTACLES.values(), ids=OBSTACLES)
def test_an_obstacle_applies_nothing_and_says_why(host, boss, happen, why):
    url, _ = ask(host, "create_note", title="Milk")
    browser = Browser(boss)
    form = browser.form(url)
    happen()

    assert why in browser.read(url)
    assert why in words(browser.post(url, form, approve="1"))
    assert not Note.objects.exists()


def test_the_model_hears_of_a_lapse_and_of_a_pause(host, boss):
    url, repeat = ask(host, "create_note", title="Milk")
    pause.pause()
    Browser(boss).approve(url)
    assert "paused for now" in repeat().text
    pause.resume()
    assert "and applied" in Browser(boss).approve(url)

    _, repeat = ask(host, "create_note", title="Eggs")
    ApprovalRequest.objects.update(expires_at=timezone.now())
    assert repeat().is_error and "lapsed" in repeat().text


def test_a_requester_who_lost_the_permission_gets_nothing_applied(host, boss, monkeypatch):
    class OnlyTheBoss:
        def has_permission(self, request, view):
            return request.user == boss

    url, _ = ask(host, "create_note", title="Milk")
    monkeypatch.setattr(NoteViewSet, "permission_classes", [OnlyTheBoss])

    assert "may not make this change any more" in Browser(boss).approve(url)
    assert not Note.objects.exists()


def test_a_failure_while_applying_leaves_the_request_waiting(host, boss, monkeypatch):
    def fail_after_saving(view, serializer):
        serializer.save(user=view.request.user)
        raise OperationalError("database is locked")

    url, repeat = ask(host, "create_note", title="Milk")
    with monkeypatch.context() as patch:
        patch.setattr(NoteViewSet, "perform_create", fail_after_saving)
        assert "It is still waiting" in Browser(boss).approve(url)
    assert (Note.objects.count(), repeat().data["status"]) == (0, "pending_approval")
    assert "and applied" in Browser(boss).approve(url)


def test_the_view_gets_the_hosts_headers_and_none_of_the_approvers(endpoint, owner, boss):
    seen = []

    def note_headers(request):
        seen.append((request.headers.get("X-Tenant"), list(request.COOKIES), request.user))

    endpoint.tool("look", note_headers, method="POST", scope=WRITE, description="Look.")
    headers = {"Authorization": f"Bearer {issue_token(owner)}", "X-Tenant": "north"}
    Browser(boss).approve(ask(MCPClient(owner, headers=headers), "look")[0])

    assert seen == [("north", ["mcp_caller"], owner)]


def test_only_someone_with_the_permission_pauses_and_resumes(host, boss, outsider):
    def press(user, button):
        browser = Browser(user)
        form = browser.form(INBOX) | {"next": "//example.com/"}
        return browser.post(f"{INBOX}pause/", form, **{button: "1"})

    assert press(outsider, "pause").status_code == 403 and not pause.current_pause()
    page = press(boss, "pause")
    assert "are paused" in words(page) and page.redirect_chain == [(INBOX, 302)]
    assert host.call("create_note", title="Milk").is_error
    assert press(outsider, "resume").status_code == 403 and pause.current_pause()
    outsider.user_permissions.add(Permission.objects.get(codename="pause_writes"))
    press(outsider, "resume")
    assert not host.call("create_note", title="Milk").is_error
