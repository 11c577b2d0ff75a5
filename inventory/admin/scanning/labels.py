"""A printable page of labels for items, their packs, and locations."""

from base64 import b64encode
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from inventory import access
from inventory.admin.base.selection import MAX_ROWS, query_ids, redirect_with_rows
from inventory.admin.widgets.display import number
from inventory.models import Item
from inventory.models.locations import inside

_MAX_LABELS = 1000
# Longer codes would need bars too thin for a 63 mm label.
_MAX_BAR_CHARACTERS = 16


@dataclass(frozen=True)
class Label:
    code: str
    title: str

    @property
    def has_bars(self) -> bool:
        return self.code.isascii() and len(self.code) <= _MAX_BAR_CHARACTERS

    @cached_property
    def picture(self) -> str:
        """A data URL: Code 128, which every scanner reads, or else a QR code."""
        import zxingcpp

        kind = zxingcpp.BarcodeFormat.Code128 if self.has_bars else zxingcpp.BarcodeFormat.QRCode
        svg = zxingcpp.write_barcode_to_svg(zxingcpp.create_barcode(self.code, kind))
        return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"


class LabelsForm(forms.Form):
    copies = forms.IntegerField(label=_("Copies"), min_value=1, max_value=100, initial=1)


def labels_page(request: HttpRequest) -> HttpResponse:
    if not request.user.has_perms(["inventory.view_item", "inventory.view_location"]):
        raise PermissionDenied
    form = LabelsForm(request.GET if "copies" in request.GET else None)
    copies = form.cleaned_data["copies"] if form.is_valid() else 1
    selected = {kind: query_ids(request, kind) for kind in ("item", "location")}
    labels = _item_labels(selected["item"]) + _location_labels(request, selected["location"])
    labels = [label for label in labels for _copy in range(copies)]
    context = {
        "title": _("Labels"),
        "form": form,
        "selected": selected,
        "labels": labels[:_MAX_LABELS],
        "cut_at": len(labels) > _MAX_LABELS and _MAX_LABELS,
    }
    context |= admin.site.each_context(request)
    return TemplateResponse(request, "admin/inventory/labels.html", context)


def _item_labels(ids: list[int]) -> list[Label]:
    labels = []
    for item in Item.objects.filter(pk__in=ids).order_by("sku_key")[:MAX_ROWS]:
        labels.append(Label(item.sku, item.name))
        labels += [
            Label(pack.barcode, f"{pack.name} ({number(pack.size)} {item.unit}) {item.name}")
            for pack in item.pack_list
            if pack.barcode
        ]
    return labels


def _location_labels(request: HttpRequest, ids: list[int]) -> list[Label]:
    """A site's labels include those of all its bins."""
    chosen = list(access.request_scope(request).locations().filter(pk__in=ids))
    locations = inside(chosen).order_by("code_key")[: _MAX_LABELS + 1]
    return [Label(location.code, location.name) for location in locations]


@admin.action(description=_("Print labels"), permissions=["view"])
def print_labels(model_admin: Any, request: HttpRequest, rows: QuerySet) -> HttpResponse | None:
    url = reverse("admin:inventory_labels")
    return redirect_with_rows(request, url, model_admin.opts.model_name, rows)
