"""The search box of every page."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from inventory import access, ledger
from inventory.admin.reports.pages import pages_for
from inventory.admin.scanning.codes import identify
from inventory.admin.widgets.display import admin_url, report_url
from inventory.admin.widgets.pickers import location_label, search_term
from inventory.models import Change, Hold, Item, Location, lookup_key
from inventory.search import search

_HITS = 10


class Hit(NamedTuple):
    kind: str
    label: str
    url: str


def find(request: HttpRequest) -> HttpResponse:
    """One thing that has this name opens, and several are listed. `item` takes only a SKU."""
    term = search_term(request, "view_item")
    if "item" in request.GET:
        item = get_object_or_404(Item, sku_key=lookup_key(request.GET["item"].replace("\0", "")))
        return redirect(admin_url(Item, item.pk))
    items_url = reverse("admin:inventory_item_changelist", query={"q": term})
    if not lookup_key(term):
        return redirect(items_url)
    finder = Finder(term, access.request_scope(request))
    hits = list(dict.fromkeys(finder.exact()))
    if len(hits) == 1:
        return redirect(hits[0].url)
    hits = hits or list(finder.partial())
    if not hits:
        return redirect(items_url)
    context = {
        "title": _("Found for “%(term)s”") % {"term": term},
        "hits": dict.fromkeys([*hits, *finder.items()]),
        "items_url": items_url,
    }
    context |= admin.site.each_context(request)
    return TemplateResponse(request, "admin/inventory/found.html", context)


class Finder:
    """Finds only what the user may open."""

    def __init__(self, term: str, scope: access.Scope) -> None:
        self.term, self.key, self.scope = term, lookup_key(term), scope
        self.reports = pages_for(scope.user)

    def exact(self) -> Iterator[Hit]:
        with suppress(ledger.LedgerError):
            scan = identify(self.term, self.scope)
            if scan.item:
                yield _item(scan.item)
            elif scan.location:
                yield from self._locations(Q(pk=scan.location.pk))
        yield from self._locations(Q(code_key=self.key) | Q(name_key=self.key))
        yield from self._numbered()
        yield from self._reference()
        yield from self._lots()
        yield from self._party()

    def partial(self) -> Iterator[Hit]:
        yield from self._locations(Q(name_key__contains=self.key))
        open_holds = self.scope.holds().filter(status=Hold.Status.OPEN)
        part = Q(reference_key__contains=self.key) | Q(party_key__contains=self.key)
        yield from self._orders(open_holds.filter(part).exclude(reference_key=""))

    def items(self) -> list[Hit]:
        keys = [lookup_key(row["sku"]) for row in search(self.term, limit=_HITS).rows]
        found = Item.objects.filter(sku_key__in=keys)
        return [_item(item) for item in sorted(found, key=lambda item: keys.index(item.sku_key))]

    def _may_view(self, model_name: str) -> bool:
        return self.scope.user.has_perm(f"inventory.view_{model_name}")

    def _locations(self, condition: Q) -> Iterator[Hit]:
        if self._may_view("location"):
            for place in self.scope.locations().filter(condition)[:_HITS]:
                yield Hit(_("location"), location_label(place), admin_url(Location, place.pk))

    def _numbered(self) -> Iterator[Hit]:
        """Pages print both a change and a hold as # and a number."""
        if not (number := re.fullmatch(r"# ?([0-9]{1,18})", self.key)):
            return
        pk = int(number[1])
        if self._may_view("change") and self.scope.changes().filter(pk=pk).exists():
            yield Hit(_("change"), f"#{pk}", admin_url(Change, pk))
        if self._may_view("hold") and (hold := self.scope.holds().filter(pk=pk).first()):
            yield Hit(_("hold"), str(hold), admin_url(Hold, pk))

    def _orders(self, holds: Any) -> list[Hit]:
        if "order" not in self.reports:
            return []
        orders = holds.values_list("reference", "party").distinct().order_by("reference")[:_HITS]
        return [
            Hit(_("order"), f"{reference} {party}", report_url("order", reference=reference))
            for reference, party in dict(orders).items()
        ]

    def _reference(self) -> Iterator[Hit]:
        """An order, or else the movements booked under a delivery note or the like."""
        if orders := self._orders(self.scope.holds().filter(reference_key=self.key)):
            yield orders[0]
        elif self._has_movements(reference_key=self.key):
            yield Hit(_("reference"), self.term, _movements_url(reference=self.term))

    def _lots(self) -> Iterator[Hit]:
        if "trace" in self.reports:
            movements = self.scope.movements().filter(lot_key=self.key)
            for item in Item.objects.filter(pk__in=movements.values("item"))[:_HITS]:
                url = report_url("trace", sku=item.sku, lot=self.term)
                yield Hit(_("lot"), f"{self.term} · {item}", url)

    def _party(self) -> Iterator[Hit]:
        if "order" in self.reports and self.scope.holds().filter(party_key=self.key).exists():
            yield Hit(_("orders"), self.term, report_url("order", party=self.term))
        if self._has_movements(party_key=self.key):
            yield Hit(_("movements"), self.term, _movements_url(party=self.term))

    def _has_movements(self, **lookup: str) -> bool:
        return self._may_view("movement") and self.scope.movements().filter(**lookup).exists()


def _item(item: Item) -> Hit:
    return Hit(_("item"), str(item), admin_url(Item, item.pk))


def _movements_url(**query: str) -> str:
    return reverse("admin:inventory_movement_changelist", query=query)
