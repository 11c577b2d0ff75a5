"""Cuts a post's body so that a page fits the result budget as JSON and as text."""

import json
from bisect import bisect_right

# Room for the rest of a result: keys, dates, hints and the notice that it is outside data.
RESERVED_BYTES = 1024
SMALLEST_PAGE_BYTES = 64


def end_of_page(body: str, offset: int, budget: int, *, beside: str) -> int:
    """Where the page that starts at `offset` ends. `beside` is the other text of the result."""
    room = max(budget - RESERVED_BYTES - _size(beside), SMALLEST_PAGE_BYTES)
    rest = body[offset : offset + room + 1]
    length = bisect_right(range(len(rest) + 1), room, key=lambda n: _size(rest[:n])) - 1
    if length < len(rest):
        # At the end of a line, unless that wastes much of the page.
        length = rest.rfind("\n", length * 3 // 4, length) + 1 or length
    return offset + length


def _size(text: str) -> int:
    return len(json.dumps(text, ensure_ascii=False).encode())
