"""What the import and export commands share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management.base import CommandError, OutputWrapper
from django.db import OperationalError
from tqdm import tqdm

from inventory.spreadsheets.files import Progress, Refused
from inventory.spreadsheets.running import busy_reason

_FLAGS = {
    "encoding": "--encoding NAME",
    "sheet": "--sheet NAME",
    "map": "--map 'Their header=field', or --map 'Their header=' to ignore it",
    "decimal_mark": "--decimal-mark point|comma",
    "date_order": "--date-order dmy|mdy|ymd",
    "sum_duplicates": "--sum-duplicates",
    "on_conflict": "--on-conflict first|last",
    "overwrite": "--overwrite",
    "relocated": "--relocated move|add",
    "occurred_on": "--occurred-on YYYY-MM-DD",
    "counted_at": "--counted-at 'YYYY-MM-DD HH:MM'",
    "receive": "--receive",
    "reference": "--reference TEXT",
    "party": "--party NAME",
}


def print_line(stdout: OutputWrapper, line: str) -> None:
    """Print a line of the result. The work is done, so trouble with the output is no failure."""
    encoding = getattr(stdout, "encoding", None) or "utf-8"
    try:
        stdout.write(line.encode(encoding, "backslashreplace").decode(encoding))
        stdout.flush()
    except BrokenPipeError:
        # The reader has left, as `head` does. Discard the rest, or Python's last flush fails too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())


@contextmanager
def progress_and_errors(outcome: str, stream: Any, verbosity: int) -> Iterator[Progress]:
    """Show a progress bar on a terminal, and start any error message with `outcome`."""
    hidden = not verbosity or not stream.isatty()
    with tqdm(file=stream, disable=hidden, leave=False, unit=" rows") as bar:
        current = ""

        def progress(stage: str, done: int, total: int) -> None:
            nonlocal current
            if stage != current:
                current = stage
                bar.reset(total)
                bar.set_description(stage.capitalize())
            bar.total = total
            bar.update(done - bar.n)

        try:
            yield progress
        except Refused as refusal:
            lines = [f"{p} ({_FLAGS[p.option]})" if p.option else str(p) for p in refusal.problems]
            raise CommandError("\n".join([f"{outcome}.", *lines])) from None
        except OSError as error:
            raise CommandError(f"{outcome}: {error}") from None
        except OperationalError as error:
            if reason := busy_reason():
                raise CommandError(f"{outcome}. {reason}") from None
            raise CommandError(f"{outcome}: the database is busy or not ready ({error}).") from None
