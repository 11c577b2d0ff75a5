"""JSON in and out."""

import json
from decimal import Decimal
from typing import Any

from rest_framework import negotiation, parsers, renderers
from rest_framework.exceptions import ParseError
from rest_framework.utils import encoders

_USUAL_ACCEPT = ("*/*", "application/json", "application/json, */*")


def to_number(value: Decimal) -> int | float:
    """A JSON number. Nothing is lost: a quantity has at most 15 digits, and a float keeps 15."""
    whole = int(value)
    return whole if whole == value else float(value)


class _Encoder(encoders.JSONEncoder):
    def default(self, obj: Any) -> Any:
        return to_number(obj) if isinstance(obj, Decimal) else super().default(obj)


class JSONRenderer(renderers.JSONRenderer):
    encoder_class = _Encoder


class Negotiation(negotiation.DefaultContentNegotiation):
    """Skips parsing the Accept headers that nearly every caller sends."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        first = renderers[0]
        is_usual = request.META.get("HTTP_ACCEPT", "*/*") in _USUAL_ACCEPT and not format_suffix
        if is_usual and isinstance(first, JSONRenderer):
            return first, first.media_type
        return super().select_renderer(request, renderers, format_suffix)


class JSONParser(parsers.JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            data = super().parse(*args, **kwargs)
            # Refuse a lone surrogate here, because a response that quotes it cannot be encoded.
            json.dumps(data, ensure_ascii=False).encode()
        except RecursionError:
            raise ParseError("The body is nested too deeply. Send something flatter.") from None
        except UnicodeEncodeError:
            raise ParseError("The body has a lone surrogate. Send whole characters.") from None
        return data
