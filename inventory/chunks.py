from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def chunks(values: Iterable[T], size: int = 900) -> Iterator[list[T]]:
    """The default size stays under the smallest limit that SQLite puts on variables."""
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk
