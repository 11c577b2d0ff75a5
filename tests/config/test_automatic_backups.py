import shutil
from datetime import timedelta
from types import SimpleNamespace

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from config.backups import automatic, sqlite
from config.storage import LOW_BYTES

pytestmark = [
    pytest.mark.django_db,
    pytest.mark.skipif(connection.vendor != "sqlite", reason="They are taken on SQLite only."),
]


@pytest.fixture(autouse=True)
def folder(settings, tmp_path):
    settings.DATA_DIR, settings.BACKUP_DIR = tmp_path, tmp_path / "backups"
    return settings.BACKUP_DIR


@pytest.fixture
def home_page(client, manager):
    def read(user=manager):
        client.force_login(user)
        return client.get("/admin/").text

    return read


def days_later(days):
    return time_machine.travel(timezone.now() + timedelta(days=days, minutes=days))


def leave_free(monkeypatch, size):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=size))


def test_one_is_taken_a_day_and_the_newest_are_kept(settings, folder):
    settings.BACKUP_KEEP = 2
    by_hand = folder / "before-restore-2020-01-01T000000.000000Z.zip"
    automatic.take_if_due()
    by_hand.touch()
    automatic.take_if_due()
    [first] = folder.glob("daily-*")
    for days in (1, 2):
        with days_later(days):
            automatic.take_if_due()
    assert len(list(folder.glob("daily-*"))) == 2
    assert (first.exists(), by_hand.exists()) == (False, True)


def test_they_can_be_turned_off(settings, folder, home_page):
    settings.BACKUP_KEEP = 0
    automatic.take_if_due()
    assert not folder.exists()
    assert "backup" not in home_page()


def test_the_oldest_make_room_and_the_newest_never_does(folder, monkeypatch, home_page):
    oldest, newest = automatic.take("daily"), automatic.take("daily")
    needed = 2 * sum(file.stat().st_size for file in sqlite.files_in_use()) + LOW_BYTES
    leave_free(monkeypatch, needed - 1)
    third = automatic.take("daily")
    assert (oldest.exists(), newest.exists()) == (False, True)

    leave_free(monkeypatch, LOW_BYTES - 1)
    with days_later(1):
        automatic.take_if_due()
    assert sorted(folder.iterdir()) == [newest, third]
    assert "The last backup failed: A backup needs" in home_page()
    assert "nearly full" in home_page()

    monkeypatch.undo()
    with days_later(1):
        automatic.take_if_due()
    assert "backup" not in home_page()


def test_a_manager_is_told_of_a_missing_or_old_backup(home_page, clerk):
    assert "no daily backup yet" in home_page()
    assert "backup" not in home_page(clerk)
    automatic.take_if_due()
    assert "backup" not in home_page()
    with days_later(3):
        assert "The last backup is from" in home_page()
