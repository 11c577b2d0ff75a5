"""The buttons that lead from a report to the work that it calls for."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.admin.widgets.display import report_url
from inventory.models import Hold, Item, lookup_key
from inventory.reports import Report

Button = tuple[str, str]  # A label and an address.


def next_steps(kind: str, found: Report, filters: dict[str, Any], scope: Scope) -> list[Button]:
    steps = {"reorder": _to_order, "order": _of_order, "pick": _of_pick, "trace": _of_lot}
    return list(steps[kind](found, filters, scope)) if kind in steps else []


def _url(name: str, **query: Any) -> str:
    given = {name: value for name, value in query.items() if value}
    return reverse(f"admin:inventory_{name}", query=given)


def _to_order(found: Report, filters: dict[str, Any], scope: Scope) -> Iterator[Button]:
    """An order goes to one supplier, so each has a button for its rows on this page."""
    if not scope.user.has_perm("inventory.add_hold"):
        return
    items = Item.objects.filter(sku_key__in=[lookup_key(row["sku"]) for row in found.rows])
    by_supplier = defaultdict(list)
    for supplier, pk in items.order_by("supplier", "sku_key").values_list("supplier", "pk"):
        by_supplier[supplier].append(pk)
    for supplier, ids in by_supplier.items():
        if supplier:
            label = _("Order from %(supplier)s (%(count)d)")
        else:
            label = _("Order those without a supplier (%(count)d)")
        url = _url("expect", item=ids, reorder_in=filters.get("location"))
        yield label % {"supplier": supplier, "count": len(ids)}, url


def _of_order(found: Report, filters: dict[str, Any], scope: Scope) -> Iterator[Button]:
    if not (reference := found.details.get("reference")):
        return
    holds = scope.holds().filter(reference_key=lookup_key(reference))
    states = set(holds.values_list("kind", "status").distinct())
    is_sale = any(kind == Hold.Kind.RESERVED for kind, _status in states)
    open_kinds = {kind for kind, status in states if status == Hold.Status.OPEN}
    label = _("Print the delivery note") if is_sale else _("Print the purchase order")
    yield label, _url("print_order", reference=reference)
    if open_kinds == {Hold.Kind.RESERVED}:
        yield _("Pick list"), report_url("pick", reference=reference)
    if scope.user.has_perm("inventory.add_change"):
        if Hold.Kind.RESERVED in open_kinds:
            yield _("Issue this"), _url("issue", order=reference)
        if Hold.Kind.EXPECTED in open_kinds:
            yield _("Receive this"), _url("receive", order=reference)
    if open_kinds:
        yield _("Change or release lines"), _url("hold_changelist", q=reference)
    yield _("Movements"), _url("movement_changelist", reference=reference)


def _of_pick(found: Report, filters: dict[str, Any], scope: Scope) -> Iterator[Button]:
    reference, location = found.details["reference"], filters.get("location")
    yield _("Print the pick list"), _url("print_pick", reference=reference, location=location)
    if scope.user.has_perm("inventory.add_change"):
        yield _("Issue this"), _url("issue", order=reference, pick_in=location)


def _of_lot(found: Report, filters: dict[str, Any], scope: Scope) -> Iterator[Button]:
    own = [row for row in found.rows if row["relation"] == "lot"]
    if not own or not scope.user.has_perm("inventory.add_change"):
        return
    of_lot = scope.balances().filter(item__sku_key=lookup_key(own[0]["sku"]), lot=own[0]["lot"])
    if not (balance := of_lot.first()):
        return
    if balance.blocked:
        yield _("Unblock this lot"), _url("unblock", balance=balance.pk)
    else:
        yield _("Block this lot"), _url("block", balance=balance.pk)
