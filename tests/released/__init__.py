"""Fails when a commit breaks a release: its stored data, or programs written against it.

Each folder in `snapshots/` is one release, written by `python -m tests.released.record`.
"""

from pathlib import Path

SNAPSHOTS = Path(__file__).parent / "snapshots"
RELEASES = sorted(SNAPSHOTS.glob("*/"))
