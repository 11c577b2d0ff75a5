"""What the user may say about a file, and how large a file may be."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Any, Self

MAX_FILE_MB = 50
MAX_UNPACKED_MB = 200
MAX_ROWS = 200_000
MAX_DELIVERY_ROWS = 1_000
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
    occurred_on: date | None = None  # The day of the counts or the delivery.
    counted_at: datetime | None = None  # With a time zone.
    receive: bool = False  # The file is a delivery: its quantities are added, at its costs.
    reference: str = ""
    party: str = ""  # The supplier of a delivery.

    def as_json(self) -> dict[str, Any]:
        values = asdict(self).items()
        return {name: v.isoformat() if isinstance(v, date) else v for name, v in values}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        values = dict(stored)
        for name, kind in (("occurred_on", date), ("counted_at", datetime)):
            if values.get(name):
                values[name] = kind.fromisoformat(values[name])
        return cls(**values)
