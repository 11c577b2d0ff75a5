import sqlite3
import threading
from contextlib import suppress

import pytest
from clubs import views
from clubs.models import LogLine, Preference
from django.db import connection


def test_a_row_that_is_created_on_first_use_is_shown_and_not_kept(ann, connect, rest):
    answer = connect(ann).call("preferences").data
    assert not Preference.objects.exists()
    assert answer == rest(ann).get("/api/preferences/").json() == {"theme": "light"}


def test_a_declaration_may_keep_it(host):
    assert host.call("keep_preferences").data == {"theme": "light"}
    assert Preference.objects.count() == 1


def test_a_validation_that_saves_can_be_previewed_and_confirmed(ann, host):
    code = host.call("create_pin", note=ann.note.pk).data["confirmation"]
    assert not LogLine.objects.exists()
    assert host.call("create_pin", note=ann.note.pk, confirmation=code).data["status"] == "applied"
    assert LogLine.objects.filter(text="Validated a pin").count() == 1


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite has one write lock")
@pytest.mark.django_db(transaction=True)
def test_a_read_that_writes_waits_for_another_writer(host, monkeypatch):
    other = sqlite3.connect(connection.settings_dict["NAME"], check_same_thread=False)
    get, answers = views.PreferenceView.get, []

    def get_while_another_writes(view, request):
        if not answers:
            other.execute("BEGIN IMMEDIATE")
        answers.append(get(view, request))
        if other.in_transaction:
            threading.Timer(0.05, other.commit).start()
        return answers[-1]

    monkeypatch.setattr(views.PreferenceView, "get", get_while_another_writes)
    assert host.call("preferences").data == {"theme": "light"}
    assert [answer.data["theme"] for answer in answers] == [None, "light"]
    assert not Preference.objects.exists()


@pytest.fixture(params=[views.ThreeADay, views.ThreeInTheLog])
def throttle(request, monkeypatch):
    monkeypatch.setattr(views.ThrottledView, "throttle_classes", [request.param])


def test_a_throttle_that_counts_in_the_database_stops_reads(ann, host, rest, throttle):
    host.tools()
    results = [host.call("throttled_read") for _ in range(4)]
    assert [result.is_error for result in results] == [False, False, False, True]
    assert "throttled" in results[3].text
    assert rest(ann).get("/api/throttled/").status_code == 429


def test_it_counts_a_preview_and_a_confirmation_once_each(host, throttle):
    assert not host.apply("throttled_write").is_error
    assert [host.call("throttled_write").is_error for _ in range(2)] == [False, True]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite has one write lock")
@pytest.mark.django_db(transaction=True)
def test_another_writer_cannot_get_between_a_confirmations_read_and_its_write(host, monkeypatch):
    other = sqlite3.connect(connection.settings_dict["NAME"], 0, check_same_thread=False)
    save = views.NoteViewSet.perform_create

    def save_after_another(view, serializer):
        with suppress(sqlite3.OperationalError), other:
            other.execute("INSERT INTO clubs_logline (text) VALUES ('Meanwhile')")
        save(view, serializer)

    monkeypatch.setattr(views.NoteViewSet, "perform_create", save_after_another)
    assert host.apply("create_note", title="Agenda").data["status"] == "applied"
