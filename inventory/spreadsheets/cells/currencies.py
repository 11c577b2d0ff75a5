"""The signs and codes that say what currency a cost is in."""

import re
from typing import Any

from inventory.spreadsheets.cells.text import read_text, to_half_width

CURRENCY_MARK = re.compile(r"^([$€£¥\\]|USD|EUR|GBP|JPY) ?| ?([$€£円]|USD|EUR|GBP|JPY)$")
_IN_HEADER = re.compile(r"[$€£¥円]|(?<![A-Z])(?:USD|EUR|GBP|JPY)(?![A-Z])")
_CODES = {
    "$": "USD ARS AUD BBD BMD BND BRL BSD BZD CAD CLP COP CUP CVE DOP FJD GYD HKD JMD KYD LRD MOP"
    " MXN NAD NIO NZD SBD SGD SRD TOP TTD TWD UYU WST XCD",
    "£": "GBP EGP FKP GIP LBP SHP SSP SYP",
    "€": "EUR",
    "¥": "JPY CNY",
    "\\": "JPY KRW",  # The yen sign in cp932, and the won sign in cp949.
    **dict.fromkeys(("円", "日本円", "YEN"), "JPY"),
}
_MEANT = {mark: frozenset(codes.split()) for mark, codes in _CODES.items()}


def currency_in_cost(cell: Any) -> str:
    found = CURRENCY_MARK.search(to_half_width(cell.strip())) if isinstance(cell, str) else None
    return (found[1] or found[2]) if found else ""


def currency_in_header(header: str) -> str:
    found = _IN_HEADER.search(to_half_width(header).upper())
    return found[0] if found else ""


def read_currency(cell: Any) -> str:
    return to_half_width(read_text(cell)).upper()


def may_be_same(one: str, other: str) -> bool:
    """Whether two signs or codes can mean one currency, as $ and CAD can."""
    return not _MEANT.get(one, frozenset([one])).isdisjoint(_MEANT.get(other, [other]))
