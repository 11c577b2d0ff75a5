"""Removes invisible characters and the configured secrets from text."""

import json
import re
from typing import Any

from mcp_endpoint.core.settings import options

REDACTED = "[redacted]"

_HIDDEN = (
    r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e"
    r"\u2060-\u206f\ud800-\udfff\ufeff\ufff9-\ufffb\U000e0000-\U000e007f"
)
# Joiners and variation selectors spell emoji, Persian and Japanese names. Up to two in a row
# are kept; longer runs can only be hiding data.
_MODIFIERS = r"\u200c\u200d\ufe00-\ufe0f\U000e0100-\U000e01ef"
_HIDDEN_CHARACTER = re.compile(f"[{_HIDDEN}]")
_MODIFIER_RUN = re.compile(f"([{_MODIFIERS}]{{2}})[{_MODIFIERS}]+")
_SUSPECT = re.compile(f"[{_HIDDEN}{_MODIFIERS}]")
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_ESCAPED_CONTROLS = ("\\u00", "\\b", "\\f")


def to_json(data: Any) -> str:
    return _ENCODER.encode(data)


def clean_text(text: str) -> str:
    if _SUSPECT.search(text):
        text = _MODIFIER_RUN.sub(r"\1", _HIDDEN_CHARACTER.sub("", text))
    for secret in options().secrets:
        text = text.replace(secret, REDACTED)
    return text


def clean_data(data: Any) -> tuple[Any, str]:
    """The data with every string cleaned, and its JSON."""
    dumped = to_json(data)
    # Search the JSON first: nearly all results are clean, and this is faster than visiting
    # every string.
    needles = (*_ESCAPED_CONTROLS, *(to_json(secret)[1:-1] for secret in options().secrets))
    if _SUSPECT.search(dumped) or any(needle in dumped for needle in needles):
        data = map_strings(data, clean_text)
        dumped = to_json(data)
    return data, dumped


def map_strings(data: Any, change: Any) -> Any:
    if isinstance(data, str):
        return change(data)
    if isinstance(data, list):
        return [map_strings(value, change) for value in data]
    if isinstance(data, dict):
        return {change(key): map_strings(value, change) for key, value in data.items()}
    return data


def shorten(text: str, size: int) -> str:
    """At most `size` bytes of UTF-8, with a mark if something was left out."""
    encoded = text.encode()
    if len(encoded) <= size:
        return text
    return encoded[: max(size - 8, 0)].decode(errors="ignore") + " [cut]"
