"""Tells a stock form what a scanned code stands for."""

from typing import Any

from django.http import HttpRequest, JsonResponse

from inventory import access, ledger
from inventory.admin.scanning.codes import Scan, identify
from inventory.admin.widgets.pickers import item_choice, location_choice, search_term
from inventory.models import format_quantity, lookup_key


def scan(request: HttpRequest) -> JsonResponse:
    """With `lots_in`, a location's code, the answer also lists the item's lots there."""
    scope = access.request_scope(request)
    try:
        found = identify(search_term(request, "view_item"), scope)
    except ledger.LedgerError as error:
        return JsonResponse({"error": str(error)})
    if found.location:
        return JsonResponse({"location": location_choice(found.location)})
    answer = _describe_item(found)
    if (code := request.GET.get("lots_in")) and request.user.has_perm("inventory.view_balance"):
        there = scope.balances().filter(
            item=found.item, location__code_key=lookup_key(code), quantity__gt=0
        )
        lots = there.order_by("expires_on", "lot").values_list("lot", flat=True)
        answer["lots"] = [lot or ledger.NO_LOT for lot in lots]
    return JsonResponse(answer)


def _describe_item(found: Scan) -> dict[str, Any]:
    assert found.item
    return {
        "item": item_choice(found.item),
        "quantity": format_quantity(found.quantity),
        "pack": found.pack and {"name": found.pack.name, "size": format_quantity(found.pack.size)},
        "lot": found.lot,
        "expires_on": found.expires_on or "",
    }
