"""Every Japanese catalogue has each of its app's messages, and is compiled. Needs gettext."""

import gettext
import shutil
import subprocess
import sys
from io import BytesIO

import pytest

from tests.servers import ROOT

# Each app, and what inside it belongs to another catalogue.
APPS = {
    "config": [],
    "inventory": ["spreadsheets"],
    "inventory/spreadsheets": [],
    "mcp_endpoint": ["oauth"],
    "mcp_endpoint/oauth": [],
}
CATALOGUE = "locale/ja/LC_MESSAGES/django.po"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def translations(compiled):
    messages = gettext.GNUTranslations(BytesIO(compiled))._catalog
    return {key: text for key, text in messages.items() if key}


def test_no_catalogue_is_left_unchecked():
    found = {
        str(path.parents[3].relative_to(ROOT))
        for package in ("config", "inventory", "mcp_endpoint")
        for path in (ROOT / package).rglob(CATALOGUE)
    }

    assert found == set(APPS)


@pytest.mark.parametrize("app", APPS)
def test_every_message_in_the_source_is_translated(app, tmp_path, monkeypatch):
    monkeypatch.delenv("DJANGO_SETTINGS_MODULE", raising=False)
    copy = shutil.copytree(ROOT / app, tmp_path / "app")
    ignored = [f"--ignore={name}" for name in APPS[app]]
    run(sys.executable, "-m", "django", "makemessages", "--locale=ja", *ignored, cwd=copy)

    for unfinished in ("--untranslated", "--only-fuzzy"):
        assert run("msgattrib", unfinished, "--no-obsolete", copy / CATALOGUE).decode() == ""


@pytest.mark.parametrize("app", APPS)
def test_the_compiled_catalogue_is_current_and_keeps_every_placeholder(app):
    source = ROOT / app / CATALOGUE

    fresh = run("msgfmt", "--check-format", "--output-file=-", source)

    assert translations(source.with_suffix(".mo").read_bytes()) == translations(fresh)
