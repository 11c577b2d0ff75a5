"""List filters that read an index, both to find their choices and to find their rows."""

from collections.abc import Iterator
from typing import Any, Literal

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from inventory import access, ledger, summary
from inventory.admin.widgets import hints
from inventory.models import Change, Hold, below, lookup_key, of_reference

_MAX_LINKS = 12


class ScopedFilter(admin.SimpleListFilter):
    def __init__(self, request: HttpRequest, *args: Any) -> None:
        self.scope = access.request_scope(request)
        super().__init__(request, *args)


class TextFilter(ScopedFilter):
    """Shows a link for each choice, or a text box with suggestions if there are many."""

    template = "admin/inventory/typed_filter.html"

    def known(self) -> list[str] | None:
        """The choices, or None if there is no cheap way to list them."""
        return None

    def condition(self, value: str) -> Q:
        """May raise a LedgerError that says what the value could have meant."""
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
        if not (value := (self.value() or "").strip()):
            return queryset
        try:
            return queryset.filter(self.condition(value))
        except ledger.LedgerError as error:
            messages.warning(request, str(error))
            return queryset.none()


class CategoryFilter(TextFilter):
    title = _("category")
    parameter_name: Literal["category", "supplier"] = "category"

    def known(self) -> list[str]:
        return summary.values_in_use(self.parameter_name)

    def condition(self, value: str) -> Q:
        return Q((f"{self.parameter_name}__in", hints.spellings(self.parameter_name, value)))


class SupplierFilter(CategoryFilter):
    title = _("supplier")
    parameter_name = "supplier"


class LocationFilter(TextFilter):
    """A site or an area stands for all that is below it."""

    title = _("location")
    parameter_name = "location"
    field = "location"

    def known(self) -> list[str]:
        return hints.location_codes(self.scope)

    def condition(self, value: str) -> Q:
        return below(ledger.find_location(value, scope=self.scope), self.field)


class InsideFilter(LocationFilter):
    field = "pk"


class StockedInFilter(LocationFilter):
    def condition(self, value: str) -> Q:
        stock = self.scope.balances().filter(super().condition(value), quantity__gt=0)
        return Q(pk__in=stock.values("item"))


class UserFilter(TextFilter):
    title = _("user")
    parameter_name = "user"

    def condition(self, value: str) -> Q:
        # With a join, the database would not read one user's rows in order from their index.
        return Q(user__in=list(User.objects.filter(username__iexact=value)))


class LotFilter(TextFilter):
    title = _("lot")
    parameter_name = "lot"

    def condition(self, value: str) -> Q:
        return Q(lot_key=lookup_key(value))


class PartyFilter(TextFilter):
    title = _("customer or supplier")
    parameter_name = "party"

    def condition(self, value: str) -> Q:
        return Q(party_key=lookup_key(value))


class ReferenceFilter(TextFilter):
    title = _("reference")
    parameter_name = "reference"

    def condition(self, value: str) -> Q:
        return of_reference(value)


class ConditionFilter(ScopedFilter):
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


class BalanceFilter(ConditionFilter):
    title = _("stock level")
    parameter_name = "stock"
    default = "in"

    def conditions(self) -> dict[str, tuple[Any, Q]]:
        return {
            "in": (_("In stock"), Q(quantity__gt=0)),
            "expired": (_("Expired"), expired_stock()),
            "blocked": (_("Blocked"), blocked_stock()),
            "all": (_("All"), Q()),
        }


class StockLevelFilter(ConditionFilter):
    """For the items of `Scope.items()`."""

    title = _("stock level")
    parameter_name = "stock"

    def conditions(self) -> dict[str, tuple[Any, Q]]:
        # Few items fit most of these, so each starts from an index instead of from every item.
        def items_of(rows: QuerySet[Any], *conditions: Q, **lookups: Any) -> Q:
            return Q(pk__in=rows.filter(*conditions, **lookups).values("item"))

        stock, holds = self.scope.balances(), self.scope.holds().filter(status=Hold.Status.OPEN)
        in_stock = items_of(stock, quantity__gt=0) if self.scope.limited else Q(has_stock=True)
        out = Q(none_available=True) if self.scope.uses_stored_totals else Q(seen_available__lte=0)
        return {
            "reorder": (_("To reorder"), Q(pk__in=self.scope.to_reorder().values("pk"))),
            "in": (_("In stock"), in_stock),
            "out": (_("None available"), out),
            "reserved": (
                _("Reserved"),
                items_of(holds, kind=Hold.Kind.RESERVED) & Q(seen_reserved__gt=0),
            ),
            "ordered": (_("On order"), items_of(holds, kind=Hold.Kind.EXPECTED)),
            "expired": (_("Expired"), items_of(stock, expired_stock())),
            "blocked": (_("Blocked"), items_of(stock, blocked_stock())),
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


class ChangeKindFilter(ConditionFilter):
    title = _("kind")
    parameter_name = "kind"
    default = Change.Kind.STOCK.value

    def conditions(self) -> dict[str, tuple[Any, Q]]:
        kinds = {kind.value: (kind.label, Q(kind=kind)) for kind in Change.Kind}
        return kinds | {"all": (_("All"), Q())}


def expired_stock() -> Q:
    return Q(quantity__gt=0, expires_on__lt=timezone.localdate())


def blocked_stock() -> Q:
    return Q(quantity__gt=0, blocked=True)
