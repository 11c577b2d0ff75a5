"""Autocompleting pickers, and the lookup of a scanned code."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib.admin.widgets import AutocompleteMixin, get_select2_language
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse, reverse_lazy

from inventory import ledger
from inventory.admin.widgets.display import admin_url, number
from inventory.models import Hold, Item, Location, lookup_key
from inventory.search import MAX_QUERY_LENGTH, search

_CHOICES = 20


class Picker(forms.Select):
    """The admin's autocomplete. The formset supplies its labels, to save a query a line."""

    media = AutocompleteMixin.media

    def __init__(self, kind: str) -> None:
        super().__init__(
            {
                "class": "picker",
                "data-ajax--url": reverse_lazy(f"admin:inventory_pick_{kind}"),
                "data-ajax--delay": 200,
                "data-theme": "admin-autocomplete",
                "data-allow-clear": "true",
                "data-placeholder": "",
            }
        )
        self.labels: dict[str, str] = {}

    @property
    def i18n_name(self) -> str | None:
        return get_select2_language()

    def optgroups(self, name: str, value: list[str], attrs: Any = None) -> Any:
        self.choices = [("", ""), *((key, self.labels.get(key, key)) for key in value if key)]
        return super().optgroups(name, value, attrs)


def item_label(sku: str, name: str, unit: str) -> str:
    return f"{sku} {name} ({unit})"


def location_label(location: Location) -> str:
    return location.code if location.name in ("", location.code) else f"{location} {location.name}"


def hold_label(hold: Hold) -> str:
    return f"#{hold.pk} {hold.reference} × {number(hold.quantity)}"


def pick_item(request: HttpRequest) -> JsonResponse:
    if term := _term(request, "view_item"):
        rows: Any = search(term, limit=_CHOICES).rows
    else:
        rows = Item.objects.order_by("sku_key").values("sku", "name", "unit")[:_CHOICES]
    return _results({row["sku"]: item_label(row["sku"], row["name"], row["unit"]) for row in rows})


def pick_location(request: HttpRequest) -> JsonResponse:
    key = lookup_key(_term(request, "view_location"))
    found = Location.objects.filter(Q(code_key__contains=key) | Q(name_key__contains=key))
    # An exact match comes first, because Enter picks the first choice.
    rows = [*found.filter(code_key=key), *found[:_CHOICES]]
    return _results({location.code: location_label(location) for location in rows})


def pick_hold(request: HttpRequest, kind: str) -> JsonResponse:
    key = lookup_key(_term(request, "view_hold"))
    holds = Hold.objects.filter(
        status=Hold.Status.OPEN,
        kind=kind,
        item__sku_key=lookup_key(request.GET.get("sku", "")),
        reference_key__contains=key,
    )
    return _results({str(hold.pk): hold_label(hold) for hold in holds.order_by("id")[:_CHOICES]})


def scan(request: HttpRequest) -> JsonResponse:
    try:
        found = _identify(_term(request, "view_item"))
    except ledger.LedgerError as error:
        return JsonResponse({"error": str(error)})
    if isinstance(found, Location):
        return JsonResponse({"location": {"id": found.code, "text": location_label(found)}})
    text = item_label(found.sku, found.name, found.unit)
    return JsonResponse({"item": {"id": found.sku, "text": text}})


def find(request: HttpRequest) -> HttpResponse:
    """The search box of every page: a code opens its item or location, other words the list."""
    term = _term(request, "view_item")
    try:
        found = _identify(term)
    except ledger.LedgerError:
        return redirect(f"{reverse('admin:inventory_item_changelist')}?{urlencode({'q': term})}")
    return redirect(admin_url(type(found), found.pk))


def _identify(code: str) -> Item | Location:
    try:
        return ledger.find_item(code)
    except ledger.LedgerError:
        if location := Location.objects.filter(code_key=lookup_key(code)).first():
            return location
        raise


def _term(request: HttpRequest, permission: str) -> str:
    if not request.user.has_perm(f"inventory.{permission}"):
        raise PermissionDenied
    return request.GET.get("term", "").replace("\0", "").strip()[:MAX_QUERY_LENGTH]


def _results(labels: dict[str, str]) -> JsonResponse:
    return JsonResponse({"results": [{"id": key, "text": text} for key, text in labels.items()]})
