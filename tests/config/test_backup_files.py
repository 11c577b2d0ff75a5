"""Names and files that are refused before any database is touched."""

import zipfile

import pytest
from django.core.management import call_command

from config.backups import archive
from config.backups.errors import BackupError


def test_a_missing_folder_does_not_become_one_file_that_each_backup_replaces(tmp_path):
    with pytest.raises(BackupError, match="There is no folder"):
        call_command("backup", f"{tmp_path}/nightly/")
    assert not (tmp_path / "nightly").exists()


@pytest.mark.parametrize(("field", "value"), [("flag_bits", 1), ("compress_type", 99)])
def test_a_zip_with_a_password_or_an_unknown_method_is_refused(tmp_path, field, value):
    with zipfile.ZipFile(tmp_path / "backup.zip", "w") as packed:
        packed.writestr(archive.MANIFEST, "{}")
        setattr(packed.getinfo(archive.MANIFEST), field, value)

    with pytest.raises(BackupError, match="Choose another backup"):
        archive.read(tmp_path / "backup.zip", tmp_path)
