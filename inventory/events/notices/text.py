"""Putting stored text into a message, where it must not ping anybody or become a link."""

import re
import unicodedata
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.urls import reverse
from django.utils.text import Truncator

from inventory.models import format_quantity

# Chat services share no way to escape. None gives a meaning to the full-width forms.
_MARKUP = str.maketrans({mark: chr(ord(mark) + 0xFEE0) for mark in "@<>[]`~|*&\\"})
# What mail and chat programs turn into links: a scheme, a domain name or an IP address.
_LINKING = re.compile(
    r"""  :(?=/) | (?<=[a-z]{3}):(?=\S)
        | (?<=\S)[.。．｡](?=[a-z]{2}|[^\W\d]{2,}/) | (?<=\d)\.(?=\d+\.\d+\.\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_LONGEST = 60


def plain(value: Any) -> str:
    """One short line. example.com is written example[.]com."""
    if isinstance(value, Decimal):
        return format_quantity(value)
    line = " ".join(str(value).split())
    visible = "".join(each for each in line if unicodedata.category(each)[0] != "C")
    short = Truncator(visible).chars(_LONGEST, truncate="…")
    return _LINKING.sub(r"[\g<0>]", short.translate(_MARKUP))


def fill(message: str, /, **values: Any) -> str:
    return message % {name: plain(value) for name, value in values.items()}


def link(name: str, *args: Any, query: str = "") -> str:
    return settings.PUBLIC_URL + reverse(name, args=args) + query
