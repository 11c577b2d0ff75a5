"""The only place where money is rounded."""

from collections.abc import Iterable, Iterator

VALUE_PLACES = 8
_STEP = 10_000  # Four decimal places.


def share(value: int, part: int, whole: int) -> int:
    """`value * part / whole`: exact if it can be stored, else rounded half up to four places."""
    if value < 0:
        return -share(-value, part, whole)
    exact, remainder = divmod(value * part, whole)
    if not remainder:
        return exact
    rounded = (exact + _STEP // 2) // _STEP * _STEP
    return min(rounded, value) if part <= whole else rounded


def split(value: int, weights: Iterable[int]) -> Iterator[int]:
    """Shares that add up to `value` exactly, since each is taken from what the others left."""
    weights = list(weights)
    whole = sum(weights)
    for weight in weights:
        part = share(value, weight, whole) if weight else 0
        yield part
        value, whole = value - part, whole - weight
