from datetime import timedelta

import mcp_types as types
import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from rest_framework.exceptions import ValidationError
from rest_framework.permissions import IsAdminUser

from mcp_endpoint.models import ApprovalRule, AuditEntry, Confirmation
from mcp_endpoint.testing import MCPClient
from tests.approving import Browser, ask
from tests.mcp_endpoint.conftest import WRITE
from tests.mcp_endpoint.notes import Note, NoteViewSet, write_note
from tests.sdk_client import SDKClient


@pytest.fixture
def declare(endpoint):
    def declare(action="create", view=NoteViewSet, **options):
        options = {"scope": WRITE, "preview": "rollback", **options}
        endpoint.tool("write", view, action=action, **options)

    return declare


def code_for(host, **arguments):
    return host.call("write", **arguments).data["confirmation"]


def test_a_rolled_back_preview_is_the_real_answer_less_its_ids(declare, host):
    declare()
    preview = host.call("write", title="Milk")
    assert preview.data["status"] == "preview"
    assert preview.data["result"] == {"title": "Milk", "body": "", "stars": 0, "length": 0}
    assert preview.data["confirmation"] in preview.text
    assert not Note.objects.exists()


def test_the_default_preview_validates_and_never_runs_the_handler(declare, owner, host):
    class Untouchable(NoteViewSet):
        def partial_update(self, request, pk):
            raise AssertionError("the handler ran")

    declare("partial_update", Untouchable, preview="arguments")
    note = write_note(owner, "Milk")
    assert host.call("write", id=note.pk, stars=2).data["result"] == {
        "target": str(note),
        "arguments": {"id": note.pk, "stars": 2},
    }
    assert host.call("write", id=note.pk, stars=9).text.startswith("stars: Ensure this value")


def test_a_preview_runs_no_commit_hook(declare, host, django_capture_on_commit_callbacks):
    class Announcing(NoteViewSet):
        def perform_create(self, serializer):
            super().perform_create(serializer)
            transaction.on_commit(print)

    declare(view=Announcing)
    with django_capture_on_commit_callbacks() as hooks:
        code = code_for(host, title="Milk")
    assert hooks == []
    with django_capture_on_commit_callbacks() as hooks:
        host.call("write", title="Milk", confirmation=code)
    assert len(hooks) == 1


def test_a_repeat_returns_the_first_result_and_changes_nothing(declare, host):
    declare()
    code = code_for(host, title="Milk", stars=2)
    first = host.call("write", title="Milk", stars=2, confirmation=code)
    again = host.call("write", stars=2.0, title="Milk", body=None, confirmation=code.lower())
    assert again.data == {**first.data, "replayed": True}
    assert Note.objects.get().pk == first.data["result"]["id"]


def test_a_repeat_passes_the_permission_check_again(declare, host):
    class StaffNotes(NoteViewSet):
        permission_classes = [IsAdminUser]

    declare(view=StaffNotes)
    User.objects.update(is_staff=True)
    code = code_for(host, title="Milk")
    host.call("write", title="Milk", confirmation=code)
    User.objects.update(is_staff=False)
    assert "permission" in host.call("write", title="Milk", confirmation=code).text


def test_a_code_is_good_for_one_user_client_tool_and_arguments(declare, endpoint, owner, host):
    declare()
    endpoint.tool("other", NoteViewSet, action="create", scope=WRITE)
    code = code_for(host, title="Milk")
    stranger = MCPClient(User.objects.create_user("stranger"))
    attempts = [
        stranger.call("write", title="Milk", confirmation=code),
        MCPClient(owner).call("write", title="Milk", confirmation=code),
        host.call("other", title="Milk", confirmation=code),
        host.call("write", title="Eggs", confirmation=code),
        host.call("write", title="Milk", confirmation="GUESSED"),
    ]
    assert all(attempt.is_error for attempt in attempts)
    assert not Note.objects.exists()
    assert not host.call("write", title="Milk", confirmation=code).is_error


def test_a_code_lasts_ten_minutes_and_its_result_a_day(declare, host):
    declare()
    code = code_for(host, title="Milk")
    assert (
        round((Confirmation.objects.get().expires_at - timezone.now()).total_seconds(), -2) == 600
    )
    host.call("write", title="Milk", confirmation=code)
    assert Confirmation.objects.get().expires_at > timezone.now() + timedelta(hours=23)

    code = code_for(host, title="Eggs")
    Confirmation.objects.update(expires_at=timezone.now())
    assert "expired" in host.call("write", title="Eggs", confirmation=code).text
    assert Note.objects.count() == 1


def test_a_broken_promise_applies_nothing_and_gives_a_new_preview(declare, owner, host):
    declare("star", promise=lambda result: result["stars"])
    note = write_note(owner, "Milk")
    code = code_for(host, id=note.pk)
    Note.objects.update(action_flag=3)

    fresh = host.call("write", id=note.pk, confirmation=code)

    assert (fresh.data["status"], fresh.data["result"]) == ("preview", {"stars": 4})
    assert fresh.text.startswith("NOT applied")
    assert Note.objects.get().action_flag == 3
    assert "out of date" in host.call("write", id=note.pk, confirmation=code).text
    host.call("write", id=note.pk, confirmation=fresh.data["confirmation"])
    assert Note.objects.get().action_flag == 4


def test_a_view_that_writes_and_then_refuses_leaves_nothing(declare, host):
    class Regretful(NoteViewSet):
        def perform_create(self, serializer):
            super().perform_create(serializer)
            raise ValidationError("No more notes today.")

    declare(view=Regretful, preview="arguments")
    assert host.apply("write", title="Milk").text == "No more notes today."
    assert not Note.objects.exists()


def test_no_write_commits_without_its_audit_row(declare, host, monkeypatch):
    declare()
    code = code_for(host, title="Milk")
    save = AuditEntry.save

    def fail_for_writes(entry, **options):
        if entry.outcome == "applied":
            raise OSError("disk full")
        save(entry, **options)

    with monkeypatch.context() as patch:
        patch.setattr(AuditEntry, "save", fail_for_writes)
        assert host.call("write", title="Milk", confirmation=code).is_error
    assert not Note.objects.exists()
    assert "replayed" not in host.call("write", title="Milk", confirmation=code).data


def test_a_preview_is_never_shortened(declare, host, endpoint_options):
    declare()
    endpoint_options(RESULT_BUDGET_BYTES=1000)
    assert "split this change" in host.call("write", title="Milk", body="x" * 2000).text
    assert not Confirmation.objects.exists()


def test_an_applied_write_is_reported_even_if_its_result_is_too_large(
    declare, owner, host, endpoint_options
):
    declare("partial_update", preview="arguments")
    endpoint_options(RESULT_BUDGET_BYTES=1000)
    note = write_note(owner, "Milk", "x" * 2000)
    applied = host.apply("write", id=note.pk, stars=1).data
    assert applied == {"status": "applied", "shortened": True, "result": {"id": note.pk}}


def asking(user, action, content=None, **options):
    asked = []

    async def answer(context, params):
        asked.append(params.message)
        return types.ElicitResult(action=action, content=content)

    return SDKClient(user, elicitation_callback=answer, **options), asked


@pytest.mark.parametrize("content", [None, {}, {"confirm": True}])
def test_a_host_that_can_ask_puts_the_preview_to_the_person(declare, owner, content):
    declare()
    host, asked = asking(owner, "accept", content)
    result = host.call("write", title="Milk")
    assert result.data["status"] == "applied"
    assert "title: Milk" in asked[0]
    assert Confirmation.objects.get().code not in f"{asked}{result}"


@pytest.mark.parametrize(
    ("action", "content"), [("decline", None), ("cancel", None), ("accept", {"confirm": False})]
)
def test_not_approving_spends_the_preview(declare, owner, action, content):
    declare()
    host, _ = asking(owner, action, content)
    assert "did not approve" in host.call("write", title="Milk").text
    code = Confirmation.objects.get().code
    assert "declined" in host.call("write", title="Milk", confirmation=code).text
    assert not Note.objects.exists()


def test_a_host_of_an_earlier_revision_gets_a_code_instead_of_a_question(declare, owner):
    declare()
    host, asked = asking(owner, "accept", mode="legacy")
    assert host.call("write", title="Milk").data["status"] == "preview"
    assert asked == []


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("needs_approval", [False, True])
def test_a_commit_hook_that_raises_leaves_the_write_applied(declare, host, owner, needs_approval):
    later_hooks = []

    class Announcing(NoteViewSet):
        def perform_create(self, serializer):
            super().perform_create(serializer)
            transaction.on_commit(lambda: 1 / 0)
            transaction.on_commit(lambda: later_hooks.append("ran"))

    declare(view=Announcing)
    if needs_approval:
        ApprovalRule.objects.create()
        url, repeat = ask(host, "write", title="Milk")
        assert "and applied" in Browser(owner).approve(url)
        answer = repeat()
    else:
        answer = host.apply("write", title="Milk")

    assert answer.data["status"] == "applied"
    assert Note.objects.count() == 1 and later_hooks == ["ran"]
