"""List filters that never scan a table to find their choices."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from inventory.admin.widgets import hints
from inventory.models import Balance, Hold, Item, lookup_key

_MAX_LINKS = 12


class TextFilter(admin.SimpleListFilter):
    """Shows a link for each choice, or a text box with suggestions if there are many."""

    template = "admin/inventory/typed_filter.html"

    def known(self) -> list[str] | None:
        """The choices, or None if there is no cheap way to list them."""
        return None

    def condition(self, value: str) -> Any:
        raise NotImplementedError

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        values = self.known()
        self.typed = values is None or len(values) > _MAX_LINKS
        return [(value, value) for value in (values or [])[: hints.MAX_HINTS]]

    def has_output(self) -> bool:
        return self.typed or bool(self.value()) or super().has_output()

    def choices(self, changelist: Any) -> Iterator[Any]:
        self.others = [pair for pair in changelist.params.items() if pair[0] != self.parameter_name]
        return super().choices(changelist)

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        value = (self.value() or "").strip()
        return queryset.filter(self.condition(value)) if value else queryset


class CategoryFilter(TextFilter):
    title = _("category")
    parameter_name = "category"

    def known(self) -> list[str]:
        return hints.categories()

    def condition(self, value: str) -> Q:
        return Q((f"{self.parameter_name}__iexact", value))


class SupplierFilter(CategoryFilter):
    title = _("supplier")
    parameter_name = "supplier"

    def known(self) -> list[str]:
        return hints.suppliers()


class LocationFilter(TextFilter):
    title = _("location")
    parameter_name = "location"

    def known(self) -> list[str]:
        return hints.location_codes()

    def condition(self, value: str) -> Any:
        return Q(location__code_key=lookup_key(value))


class StockedInFilter(LocationFilter):
    def condition(self, value: str) -> Exists:
        here = super().condition(value)
        return Exists(Balance.objects.filter(here, item=OuterRef("pk"), quantity__gt=0))


class UserFilter(TextFilter):
    title = _("user")
    parameter_name = "user"

    def condition(self, value: str) -> Q:
        return Q(user__username__iexact=value)


class LotFilter(TextFilter):
    title = _("lot")
    parameter_name = "lot"

    def condition(self, value: str) -> Q:
        return Q(lot_key=lookup_key(value))


class ReferenceFilter(TextFilter):
    title = _("reference")
    parameter_name = "reference"

    def condition(self, value: str) -> Q:
        return Q(reference_key=lookup_key(value))


class ConditionFilter(admin.SimpleListFilter):
    """A few fixed conditions. With a `default`, that one applies until another is chosen."""

    default = ""

    def conditions(self) -> dict[str, tuple[Any, Q]]:
        raise NotImplementedError

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [(name, label) for name, (label, _condition) in self.conditions().items()]

    def value(self) -> str | None:
        return super().value() or self.default or None

    def choices(self, changelist: Any) -> Iterator[Any]:
        choices = list(super().choices(changelist))
        return iter(choices[1:] if self.default else choices)

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        chosen = self.conditions().get(self.value() or "")
        return queryset.filter(chosen[1]) if chosen else queryset


class StockLevelFilter(ConditionFilter):
    title = _("stock level")
    parameter_name = "stock"

    def conditions(self) -> dict[str, tuple[Any, Q]]:
        # The subquery makes SQLite use the index on needs_reorder instead of reading every item.
        low = Item.objects.filter(needs_reorder=True)
        return {
            "reorder": (_("To reorder"), Q(pk__in=low)),
            "in": (_("In stock"), Q(on_hand__gt=0)),
            "out": (_("None available"), Q(sellable__lte=F("reserved"))),
            "reserved": (_("Reserved"), Q(reserved__gt=0)),
            "ordered": (_("On order"), Q(on_order__gt=0)),
        }


class BalanceFilter(ConditionFilter):
    title = _("stock level")
    parameter_name = "stock"
    default = "in"

    def conditions(self) -> dict[str, tuple[Any, Q]]:
        return {
            "in": (_("In stock"), Q(quantity__gt=0)),
            "expired": (_("Expired"), Q(quantity__gt=0, expires_on__lt=timezone.localdate())),
            "all": (_("All"), Q()),
        }


class HoldStatusFilter(ConditionFilter):
    title = _("status")
    parameter_name = "status"
    default = "open"

    def conditions(self) -> dict[str, tuple[Any, Q]]:
        return {
            **{status.value: (status.label, Q(status=status)) for status in Hold.Status},
            "overdue": (_("overdue"), Q(status=Hold.Status.OPEN, due_on__lt=timezone.localdate())),
            "all": (_("All"), Q()),
        }
