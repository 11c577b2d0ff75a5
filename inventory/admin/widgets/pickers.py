"""Autocompleting pickers, and the views that supply their choices."""

from typing import Any

from django import forms
from django.contrib.admin.widgets import AutocompleteMixin, get_select2_language
from django.core.exceptions import PermissionDenied
from django.db.models import Max, Q, Sum
from django.http import HttpRequest, JsonResponse
from django.urls import reverse_lazy

from inventory import access
from inventory.admin.widgets.display import number
from inventory.models import Hold, Item, Location, lookup_key
from inventory.models.locations import inside
from inventory.search import MAX_QUERY_LENGTH, search

_CHOICES = 20
_LOTS = 200
_HOLDS_SEARCHED = 1000


class Picker(forms.Select):
    """The admin's autocomplete. The form supplies its labels, to save a query a line."""

    def __init__(self, kind: str) -> None:
        super().__init__(
            {
                "class": "picker",
                "data-kind": kind,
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

    @property
    def media(self) -> forms.Media:
        autocomplete: Any = AutocompleteMixin.media
        ours = forms.Media(js=["admin/js/jquery.init.js", "inventory/pickers.js"])
        return autocomplete.fget(self) + ours

    def build_attrs(self, base_attrs: Any, extra_attrs: Any = None) -> dict[str, Any]:
        return super().build_attrs(base_attrs, extra_attrs) | {"lang": self.i18n_name or "en"}

    def optgroups(self, name: str, value: list[str], attrs: Any = None) -> Any:
        self.choices = [("", ""), *((key, self.labels.get(key, key)) for key in value if key)]
        return super().optgroups(name, value, attrs)


def location_label(location: Location) -> str:
    return location.code if location.name in ("", location.code) else f"{location} {location.name}"


def item_choice(item: Item) -> dict[str, Any]:
    """`units` has the value and label of each unit that a line of this item can be given in."""
    packs = [(pack.name, f"{pack.name} ({number(pack.size)})") for pack in item.pack_list]
    text = f"{item.sku} {item.name} ({item.unit})"
    return {"id": item.sku, "text": text, "units": [("", item.unit), *packs]}


def location_choice(location: Location) -> dict[str, Any]:
    return {"id": location.code, "text": location_label(location)}


def hold_choice(hold: Hold) -> dict[str, Any]:
    return {"id": str(hold.pk), "text": f"#{hold.pk} {hold.reference} × {number(hold.quantity)}"}


def order_choice(hold: Hold) -> dict[str, Any]:
    return {"id": hold.reference, "text": f"{hold.reference} {hold.party}".strip()}


def pick_item(request: HttpRequest) -> JsonResponse:
    if term := search_term(request, "view_item"):
        skus = [row["sku"] for row in search(term, limit=_CHOICES).rows]
        found = Item.objects.filter(sku_key__in=map(lookup_key, skus))
        items = sorted(found, key=lambda item: skus.index(item.sku))
    else:
        items = list(Item.objects.order_by("sku_key")[:_CHOICES])
    return JsonResponse({"results": [item_choice(item) for item in items]})


def pick_location(request: HttpRequest) -> JsonResponse:
    key = lookup_key(search_term(request, "view_location"))
    locations = access.request_scope(request).locations()
    found = locations.filter(Q(code_key__contains=key) | Q(name_key__contains=key))
    # An exact match comes first, because Enter picks the first choice.
    rows = dict.fromkeys([*found.filter(code_key=key), *found[:_CHOICES]])
    return JsonResponse({"results": [location_choice(location) for location in rows]})


def pick_lot(request: HttpRequest) -> JsonResponse:
    """The lots of `sku` that are in stock, within `location` if given, earliest expiry first."""
    sku, code = (
        lookup_key(search_term(request, "view_balance", name)) for name in ("sku", "location")
    )
    scope = access.request_scope(request)
    stock = scope.balances().filter(item__sku_key=sku, quantity__gt=0).exclude(lot="")
    if code:
        stock = stock.filter(location__in=inside(list(scope.locations().filter(code_key=code))))
    lots = stock.values_list("lot").annotate(expiry=Max("expires_on"), total=Sum("quantity"))
    results = [
        {"id": lot, "text": f"{expiry or ''} × {number(total)}".strip()}
        for lot, expiry, total in lots.order_by("expiry", "lot")[:_LOTS]
    ]
    return JsonResponse({"results": results})


def pick_hold(request: HttpRequest, kind: str) -> JsonResponse:
    key = lookup_key(search_term(request, "view_hold"))
    holds = open_holds(request, kind).filter(
        item__sku_key=lookup_key(request.GET.get("sku", "")), reference_key__contains=key
    )
    return JsonResponse({"results": [hold_choice(hold) for hold in holds[:_CHOICES]]})


def pick_order(request: HttpRequest, kind: str) -> JsonResponse:
    """The open orders whose reference or party contains the term, oldest first."""
    key = lookup_key(search_term(request, "view_hold"))
    holds = open_holds(request, kind).exclude(reference_key="")
    found = holds.filter(Q(reference_key__contains=key) | Q(party_key__contains=key))
    orders: dict[str, dict[str, str]] = {}
    for hold in [*holds.filter(reference_key=key)[:1], *found[:_HOLDS_SEARCHED]]:
        orders.setdefault(hold.reference_key, order_choice(hold))
    return JsonResponse({"results": list(orders.values())[:_CHOICES]})


def search_term(request: HttpRequest, permission: str, name: str = "term") -> str:
    if not request.user.has_perm(f"inventory.{permission}"):
        raise PermissionDenied
    return request.GET.get(name, "").replace("\0", "").strip()[:MAX_QUERY_LENGTH]


def open_holds(request: HttpRequest, kind: str) -> Any:
    holds = access.request_scope(request).holds()
    return holds.filter(status=Hold.Status.OPEN, kind=kind).order_by("id")
