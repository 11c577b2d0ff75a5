import threading
from datetime import timedelta

import mcp_types as types
import pytest
from django.contrib.auth.models import Permission, User
from django.db import transaction
from django.utils import timezone

from mcp_endpoint import tasks
from mcp_endpoint.audit import floods
from mcp_endpoint.audit.buffer import buffer
from mcp_endpoint.audit.rows import Row, insert
from mcp_endpoint.models import AuditEntry, Confirmation
from mcp_endpoint.testing import MCPRefusal
from tests.mcp_endpoint.conftest import READ, rpc
from tests.mcp_endpoint.notes import write_note
from tests.sdk_client import SDKClient


def wait_for_the_writer():
    for thread in threading.enumerate():
        if thread.name == "mcp-audit":
            thread.join(30)


def test_an_entry_says_who_called_what_and_through_which_host(notes, owner):
    host = SDKClient(owner, client_info=types.Implementation(name="some-host", version="1"))
    host.call("list_notes", min_stars=2)
    entry = AuditEntry.objects.get()
    assert (entry.user, entry.username, entry.client_name, entry.host_name) == (
        owner,
        "owner",
        "Personal token",
        "some-host",
    )
    assert (entry.name, entry.arguments, entry.outcome) == ("list_notes", '{"min_stars":2}', "ok")


def test_every_kind_of_call_and_ending_is_logged(notes, endpoint, host):
    endpoint.resource("notes://motto", lambda: "Be brief.", name="motto", scope=READ)
    endpoint.prompt("tidy", scope=READ)(lambda: "Tidy my notes.")
    host.read("notes://motto")
    host.prompt("tidy")
    host.call("get_note", id=404)
    with pytest.raises(MCPRefusal):
        host.call("nothing")
    code = host.call("create_note", title="Milk").data["confirmation"]
    for _ in range(2):
        host.call("create_note", title="Milk", confirmation=code)

    entries = AuditEntry.objects.order_by("pk")
    assert [(entry.name, entry.outcome, "Milk" in entry.change) for entry in entries] == [
        ("notes://motto", "ok", False),
        ("tidy", "ok", False),
        ("get_note", "error", False),
        ("nothing", "error", False),
        ("create_note", "previewed", False),
        ("create_note", "applied", True),
        ("create_note", "replayed", False),
    ]
    assert not entries.filter(arguments__contains=code).exists()


def test_arguments_are_redacted_and_bounded(notes, host, endpoint_options):
    endpoint_options(SECRETS=['to"ken-value'])
    host.call("list_notes", password="hunter2", a={"api_key": 1}, b='to"ken-value', c="軍" * 9000)
    stored = AuditEntry.objects.get().arguments
    assert stored.startswith(
        '{"password":"[redacted]","a":{"api_key":"[redacted]"},"b":"[redacted]"'
    )
    assert len(stored.encode()) <= 8000


def test_a_secret_inside_a_string_of_json_is_redacted(notes, host):
    host.call("list_notes", account='{"name": "Ann", "password": "hunter2"}')
    stored = AuditEntry.objects.get().arguments
    assert "Ann" in stored
    assert "hunter2" not in stored


def test_a_crash_gives_a_reference_that_the_log_and_the_entry_share(endpoint, host, caplog):
    endpoint.tool("crash", lambda: {}["private detail"], scope=READ)
    text = host.call("crash").text
    reference = AuditEntry.objects.get(outcome="failed").reference
    assert reference in text
    assert reference in caplog.text
    assert "private detail" in caplog.text
    assert "private detail" not in text


def test_entries_outlive_their_user(notes, owner, host):
    host.call("list_notes")
    owner.delete()
    assert AuditEntry.objects.get().username == "owner"


@pytest.mark.django_db(transaction=True)
def test_reads_go_on_while_another_holds_the_write_lock(notes, owner, host, endpoint_options):
    endpoint_options(AUDIT_FLUSH_SECONDS=0.01)
    locked, release = threading.Event(), threading.Event()

    def long_import():
        with transaction.atomic():
            write_note(owner, "uncommitted")
            locked.set()
            release.wait(30)
        transaction.get_connection().close()

    importer = threading.Thread(target=long_import)
    importer.start()
    locked.wait(30)
    counts = [host.call("list_notes").data["count"] for _ in range(3)]
    release.set()
    importer.join()
    wait_for_the_writer()

    assert counts == [0, 0, 0]
    assert AuditEntry.objects.count() == 3


@pytest.mark.django_db(transaction=True)
def test_the_buffer_is_bounded_and_logs_what_it_cannot_hold(notes, host, endpoint_options, caplog):
    endpoint_options(AUDIT_FLUSH_SECONDS=0.01, AUDIT_BUFFER_ROWS=0)
    host.call("list_notes")
    wait_for_the_writer()
    assert not AuditEntry.objects.exists()
    assert "An audit row was not stored" in caplog.text
    assert '"name":"list_notes"' in caplog.text


def entry(owner, name, **fields):
    fields = {"at": timezone.now(), "user_id": owner.pk, "duration_ms": 1, **fields}
    return Row(name=name, **fields)


@pytest.mark.django_db(transaction=True)
def test_a_row_that_the_database_refuses_holds_up_no_other(owner, endpoint_options, caplog):
    endpoint_options(AUDIT_FLUSH_SECONDS=0.05)
    for row in (entry(owner, "first"), entry(owner, "bad", duration_ms=-1), entry(owner, "last")):
        buffer.add(row)
    wait_for_the_writer()
    assert [row.name for row in AuditEntry.objects.order_by("pk")] == ["first", "last"]
    assert '"name":"bad"' in caplog.text


def test_a_batch_stores_every_column_as_the_orm_would(owner):
    texts = {name: "%s '\"\\😀" for name, value in vars(entry(owner, "")).items() if value == ""}
    row = entry(owner, **texts, calls=3)
    row.save()
    insert([row, row])
    stored = list(AuditEntry.objects.values())
    assert len({each.pop("id") for each in stored}) == 3
    assert stored == [vars(row)] * 3


def test_pruning_keeps_what_is_recent(notes, host, endpoint_options):
    endpoint_options(AUDIT_RETENTION_DAYS=30)
    host.call("create_note", title="old")
    AuditEntry.objects.update(at=timezone.now() - timedelta(days=31))
    Confirmation.objects.update(expires_at=timezone.now())
    code = host.call("create_note", title="new").data["confirmation"]
    tasks.prune()
    assert "new" in AuditEntry.objects.get().arguments
    assert Confirmation.objects.get().code == code


def test_the_admin_searches_the_log_and_cannot_change_it(notes, host, client):
    host.call("list_notes", title="<script>needle")
    host.call("list_notes")
    backend = "mcp_endpoint.oauth.backends.OneQueryModelBackend"
    auditor = User.objects.create_user("auditor", is_staff=True)
    client.force_login(auditor, backend)
    url = "/admin/mcp_endpoint/auditentry/"
    assert client.get(url).status_code == 403

    auditor.user_permissions.add(Permission.objects.get(codename="view_auditentry"))
    [entry] = client.get(url, {"q": "needle", "tool": "list_notes"}).context["cl"].result_list
    assert "&lt;script&gt;needle" in client.get(f"{url}{entry.pk}/change/").text

    client.force_login(User.objects.create_superuser("root"), backend)
    for page in ("add/", f"{entry.pk}/change/", f"{entry.pk}/delete/"):
        assert client.post(url + page, {"post": "yes"}).status_code == 403


def test_the_admin_counts_a_long_log_only_some_pages_ahead(db, client, monkeypatch):
    monkeypatch.setattr("mcp_endpoint.admin.AuditEntryAdmin.list_per_page", 2)
    root = User.objects.create_superuser("root")
    entries = (AuditEntry(user=root, at=timezone.now(), duration_ms=1) for _ in range(50))
    AuditEntry.objects.bulk_create(entries)
    client.force_login(root, "mcp_endpoint.oauth.backends.OneQueryModelBackend")
    url = "/admin/mcp_endpoint/auditentry/"

    first, last = client.get(url), client.get(url, {"p": 25})

    assert first.context["cl"].result_count == 41
    assert "More than 40 entries" in first.text
    assert (last.context["cl"].result_count, len(last.context["cl"].result_list)) == (50, 2)
    assert "More than" not in last.text


@pytest.mark.django_db(transaction=True)
def test_a_flood_over_the_rate_limit_is_counted_in_a_few_short_rows(
    notes, post, endpoint_options, tmp_path
):
    endpoint_options(AUDIT_FLUSH_SECONDS=0.05, RATE_LIMIT="1/day", RATE_LIMIT_STORE=tmp_path / "n")
    message = rpc("tools/call", name="list_notes", arguments={"search": "x" * 7000})
    post(rpc("ping"))

    assert {post(message).status_code for _ in range(400)} == {429}
    wait_for_the_writer()

    rows = AuditEntry.objects.filter(outcome="limited", username="owner")
    assert sum(row.calls for row in rows) == 400
    assert len(rows) <= floods.ROWS_A_MINUTE + 10
    assert max(len(row.arguments) for row in rows) <= 200
    assert "stands for" in rows.latest("calls").message
