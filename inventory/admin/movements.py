"""Movements, and the balances that they add up to. Both are only read here."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import BigIntegerField, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Cast
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from inventory import access
from inventory.admin.base.filters import (
    BalanceFilter,
    LocationFilter,
    LotFilter,
    PartyFilter,
    ReferenceFilter,
    UserFilter,
)
from inventory.admin.base.lists import ItemSearchMixin, ReadOnlyAdmin
from inventory.admin.stock.actions import stock_admin_actions
from inventory.admin.widgets.display import (
    flags,
    link,
    link_column,
    local_time,
    lot_link,
    number,
    number_column,
    signed,
)
from inventory.ledger import books
from inventory.models import Balance, Movement
from inventory.money import format_money
from inventory.search import matching

_FEW_ROWS = 1000


class MovementList(ChangeList):
    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet[Any]:
        """For several bins, the database would sort all their movements for each page.

        That suits a few rows. If there are many, reading back from the newest soon fills a page.
        """
        rows = super().get_queryset(request, exclude_parameters)
        several = "location" in self.params or access.request_scope(request).limited
        if not several or "occurred_on__gte" in self.params:
            return rows
        ids = list(rows.order_by().values_list("pk", flat=True)[: _FEW_ROWS + 1])
        fits = Q(pk__in=ids) if len(ids) <= _FEW_ROWS else Exists(rows.filter(pk=OuterRef("pk")))
        return self.apply_select_related(Movement.objects.filter(fits)).order_by(
            *rows.query.order_by
        )


@admin.register(Movement)
class MovementAdmin(ItemSearchMixin, ReadOnlyAdmin):
    list_display = (
        *("day", "action", "item_", "location_", "lot_", "quantity_", "after_", "unit", "value_"),
        *("user", "reference", "party", "change_", "when"),
    )
    list_display_links = None
    list_select_related = ("item", "location", "user", "change", "hold")
    list_filter = (
        *("action", ("occurred_on", admin.DateFieldListFilter)),
        *(LocationFilter, UserFilter, ReferenceFilter, PartyFilter, LotFilter),
    )
    ordering = ("-at", "-id")
    sortable_by = ("day", "when")

    item_ = link_column("item", _("item"))
    location_ = link_column("location", _("location"))
    change_ = link_column("change", _("stock change"))
    after_ = number_column("after", _("balance after"))

    def in_scope(self, scope: access.Scope, rows: QuerySet[Any]) -> QuerySet[Any]:
        return scope.movements(rows)

    def of_many_items(self, queryset: QuerySet, search_term: str) -> QuerySet:
        # Adding 0 hides the index of items, so that the database reads the newest movements until
        # it has a page. Otherwise it would sort all the history of these items.
        rows = queryset.alias(item_number=Cast("item", BigIntegerField()) + 0)
        return matching(rows, search_term, field="item_number")

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return MovementList

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        sees_cost = access.request_scope(request).sees_cost
        return [name for name in self.list_display if sees_cost or name != "value_"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        # Django would link the user to a page that few may open. The change names them.
        return [name for name in self.list_display if name not in ("value_", "user")]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        if access.request_scope(request).sees_cost:
            books.set_values(changelist.result_list)
        return changelist

    @admin.display(description=_("value"))
    def value_(self, movement: Movement) -> str:
        return format_html('<span class="number">{}</span>', format_money(movement.value))

    @admin.display(description=_("lot"))
    def lot_(self, movement: Movement) -> str:
        return lot_link(movement.lot, movement.item.sku)

    @admin.display(description=_("unit"))
    def unit(self, movement: Movement) -> str:
        if not movement.pack_size:
            return movement.booked_unit
        pack = f"{movement.pack or ''} × {number(movement.pack_size)}"
        return f"{movement.booked_unit} ({pack.lstrip()})"

    @admin.display(description=_("date"), ordering="occurred_on")
    def day(self, movement: Movement) -> str:
        return str(movement.occurred_on)

    @admin.display(description=_("booked at"), ordering="at")
    def when(self, movement: Movement) -> str:
        return local_time(movement.at)

    @admin.display(description=_("quantity"))
    def quantity_(self, movement: Movement) -> str:
        return signed(movement.quantity)

    @admin.display(description=_("reference"))
    def reference(self, movement: Movement) -> str:
        return movement.change.reference or (movement.hold.reference if movement.hold else "")


@admin.register(Balance)
class BalanceAdmin(ItemSearchMixin, ReadOnlyAdmin):
    list_display = ("item_", "location_", "lot_", "expiry", "quantity_", "unit")
    list_display_links = None
    list_select_related = ("item", "location")
    list_filter = (BalanceFilter, LocationFilter)
    ordering = ("item_id", "location_id", "lot")
    fields = list_display
    actions = stock_admin_actions(
        "balance", "issue", "transfer", "count", "discard", "return_out", "block", "unblock"
    )

    item_ = link_column("item", _("item"))
    quantity_ = number_column("quantity", _("quantity"))

    def in_scope(self, scope: access.Scope, rows: QuerySet[Any]) -> QuerySet[Any]:
        return scope.balances(rows)

    @admin.display(description=_("location"))
    def location_(self, balance: Balance) -> str:
        unsellable = flags(not balance.location.for_sale and _("not sellable"))
        return format_html("{} {}", link(balance.location), unsellable)

    @admin.display(description=_("lot"))
    def lot_(self, balance: Balance) -> str:
        blocked = flags(balance.blocked and _("blocked"))
        return format_html("{} {}", lot_link(balance.lot, balance.item.sku), blocked)

    @admin.display(description=_("expiry date"), ordering="expires_on")
    def expiry(self, balance: Balance) -> str:
        late = flags(balance.expired and _("expired"))
        return format_html("{} {}", balance.expires_on or "", late)

    @admin.display(description=_("unit"))
    def unit(self, balance: Balance) -> str:
        return balance.item.unit
