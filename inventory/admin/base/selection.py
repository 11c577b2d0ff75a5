"""Passes the rows that are ticked in a list to another page, in its query string."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

MAX_ROWS = 200


def redirect_with_rows(request: HttpRequest, url: str, kind: str, rows: Any) -> HttpResponse | None:
    """For an admin action. Returns None, with a message, if too many rows are ticked."""
    ids = list(rows.values_list("pk", flat=True)[: MAX_ROWS + 1])
    if len(ids) > MAX_ROWS:
        messages.error(request, _("Choose at most %(num)d rows at a time.") % {"num": MAX_ROWS})
        return None
    return redirect(f"{url}?{urlencode({kind: ids}, doseq=True)}")


def query_ids(request: HttpRequest, name: str) -> list[int]:
    values = request.GET.getlist(name)[:MAX_ROWS]
    return [int(value) for value in values if value.isdecimal() and len(value) < 19]
