"""Small pieces of HTML that lists and pages share. Every value in them is escaped."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from django.contrib import admin
from django.db.models import Model
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import number_format
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from inventory.models import format_quantity


def number(value: Decimal | int | None) -> str:
    return "" if value is None else number_format(format_quantity(value), force_grouping=True)


def signed(value: Decimal) -> SafeString:
    style, sign = ("good", "+") if value > 0 else ("bad", "−") if value < 0 else ("", "")
    return format_html('<span class="number {}">{}{}</span>', style, sign, number(abs(value)))


def flag(text: object) -> SafeString:
    return format_html('<span class="flag bad">{}</span>', text)


def admin_url(model: type[Model], pk: Any) -> str:
    return reverse(f"admin:inventory_{model._meta.model_name}_change", args=[pk])


def link(row: Model, text: object = None) -> SafeString:
    return format_html('<a href="{}">{}</a>', admin_url(type(row), row.pk), text or row)


def report_url(kind: str, **filters: Any) -> str:
    return reverse("admin:inventory_report", args=[kind], query=filters)


def order_link(reference: str) -> str:
    """For the reference of a hold."""
    url = report_url("order", reference=reference)
    return format_html('<a href="{}">{}</a>', url, reference) if reference else ""


def lot_link(lot: str, sku: str) -> str:
    url = report_url("trace", sku=sku, lot=lot)
    return format_html('<a href="{}">{}</a>', url, lot) if lot else ""


def flags(*texts: object) -> SafeString:
    """A flag for each text that is not empty or false."""
    return format_html_join(" ", "{}", ((flag(text),) for text in texts if text))


def local_time(value: Any) -> str:
    return f"{timezone.localtime(value):%Y-%m-%d %H:%M}"


def number_column(field: str, label: Any) -> Callable[..., Any]:
    @admin.display(description=label, ordering=field)
    def column(self: admin.ModelAdmin, row: Model) -> SafeString:
        return format_html('<span class="number">{}</span>', number(getattr(row, field)))

    return column


def link_column(field: str, label: Any) -> Callable[..., Any]:
    @admin.display(description=label)
    def column(self: admin.ModelAdmin, row: Model) -> str:
        related = getattr(row, field)
        return link(related) if related else ""

    return column
