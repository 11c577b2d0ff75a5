"""What macOS and Windows need, tried on any system."""

import resource
from unittest.mock import Mock, call

import pytest

from config import cli
from config.serving.processes import OPEN_FILES, allow_more_open_files


@pytest.mark.parametrize(
    ("soft", "hard", "raised"),
    [
        (256, resource.RLIM_INFINITY, OPEN_FILES),
        (256, 4096, 4096),
        (OPEN_FILES + 1, resource.RLIM_INFINITY, None),
    ],
)
def test_a_low_limit_on_open_files_is_raised_as_far_as_allowed(monkeypatch, soft, hard, raised):
    monkeypatch.setattr(resource, "getrlimit", lambda _kind: (soft, hard))
    monkeypatch.setattr(resource, "setrlimit", setrlimit := Mock())

    allow_more_open_files()

    expected = [call(resource.RLIMIT_NOFILE, (raised, hard))] if raised else []
    assert setrlimit.mock_calls == expected


def test_windows_is_pointed_to_wsl(monkeypatch):
    monkeypatch.setattr(cli, "execute_from_command_line", Mock())
    monkeypatch.setattr("sys.platform", "win32")

    with pytest.raises(SystemExit, match="wsl --install"):
        cli.main()
