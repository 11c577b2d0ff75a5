"""Tells a stock form what a scanned code stands for."""

from typing import Any

from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from inventory import access, ledger
from inventory.admin.scanning.codes import Scan, identify, without_prefix
from inventory.admin.widgets.pickers import (
    item_choice,
    location_choice,
    open_holds,
    order_choice,
    search_term,
)
from inventory.models import Hold, format_quantity, lookup_key


def scan(request: HttpRequest) -> JsonResponse:
    """With `lots_in`, a location's code, the answer also lists the item's lots there.

    With `orders`, a kind of hold, the code may be the reference of an open order of that kind.
    """
    scope, term = access.request_scope(request), search_term(request, "view_item")
    try:
        found = identify(term, scope)
    except ledger.LedgerError as error:
        hold = _find_order(request, term)
        return JsonResponse({"order": order_choice(hold)} if hold else {"error": str(error)})
    if found.location:
        return JsonResponse({"location": location_choice(found.location)})
    answer = _describe_item(found) | {"doubt": _doubt(found, scope)}
    if (code := request.GET.get("lots_in")) and request.user.has_perm("inventory.view_balance"):
        there = scope.balances().filter(
            item=found.item, location__code_key=lookup_key(code), quantity__gt=0
        )
        lots = there.order_by("expires_on", "lot").values_list("lot", flat=True)
        answer["lots"] = [lot or ledger.NO_LOT for lot in lots]
    return JsonResponse(answer)


def _find_order(request: HttpRequest, term: str) -> Hold | None:
    kind, key = request.GET.get("orders"), lookup_key(without_prefix(term))
    if not key or kind not in Hold.Kind.values or not request.user.has_perm("inventory.view_hold"):
        return None
    return open_holds(request, kind).filter(reference_key=key).first()


def _doubt(found: Scan, scope: access.Scope) -> str:
    """What the person should know while the carton is still in their hand."""
    blocked = scope.balances().filter(item=found.item, blocked=True).values_list("lot", flat=True)
    if found.lot and lookup_key(found.lot) in map(lookup_key, blocked):
        return _("This lot is blocked.")
    if found.expires_on and found.expires_on < timezone.localdate():
        return _("This has expired.")
    return ""


def _describe_item(found: Scan) -> dict[str, Any]:
    assert found.item
    return {
        "item": item_choice(found.item),
        "quantity": format_quantity(found.quantity),
        "pack": found.pack and {"name": found.pack.name, "size": format_quantity(found.pack.size)},
        "lot": found.lot,
        "expires_on": found.expires_on or "",
    }
