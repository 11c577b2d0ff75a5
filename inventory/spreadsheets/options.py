"""What the user may say about a file, and how large a file may be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

MAX_FILE_MB = 50
MAX_UNPACKED_MB = 200
MAX_ROWS = 200_000
MAX_COLUMNS = 200
HEADER_WITHIN_ROWS = 30
MAX_EMPTY_CELLS = 5_000_000
ROWS_IN_A_SHEET = 1_048_576
COLUMNS_IN_A_SHEET = 16_384

# Called with a stage ("reading", "checking", "saving"), the work done and all of the work.
Progress = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each option resolves one ambiguity that a file can have. Blank: decide from the file."""

    encoding: str = ""
    sheet: str = ""
    map: Sequence[str] = ()
    decimal_mark: str = ""  # "point" or "comma"
    date_order: str = ""  # "dmy", "mdy" or "ymd"
    sum_duplicates: bool = False
    on_conflict: str = ""  # "first" or "last"
    overwrite: bool = False
    relocated: str = ""  # "move" or "add"
