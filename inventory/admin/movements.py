"""Movements, and the balances that they add up to. Both are only read here."""

from django.contrib import admin
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from inventory.admin.base.filters import (
    BalanceFilter,
    LocationFilter,
    LotFilter,
    ReferenceFilter,
    UserFilter,
)
from inventory.admin.base.lists import ItemSearchMixin, ReadOnlyAdmin
from inventory.admin.stock.actions import stock_admin_actions
from inventory.admin.widgets.display import flag, link_column, local_time, number_column, signed
from inventory.models import Balance, Movement


@admin.register(Movement)
class MovementAdmin(ItemSearchMixin, ReadOnlyAdmin):
    list_display = (
        *("when", "action", "item_", "location_", "lot", "quantity_", "after_"),
        *("user", "reference", "change_"),
    )
    list_display_links = None
    list_select_related = ("item", "location", "user", "change")
    list_filter = (
        *("action", ("at", admin.DateFieldListFilter)),
        *(LocationFilter, UserFilter, ReferenceFilter, LotFilter),
    )
    ordering = ("-at", "-id")
    sortable_by = ("when",)
    fields = ("at", "action", "item", "location", "lot", "quantity", "after", "hold", "change")

    item_ = link_column("item", _("item"))
    location_ = link_column("location", _("location"))
    change_ = link_column("change", _("stock change"))
    after_ = number_column("after", _("balance after"))

    @admin.display(description=_("time"), ordering="at")
    def when(self, movement: Movement) -> str:
        return local_time(movement.at)

    @admin.display(description=_("quantity"))
    def quantity_(self, movement: Movement) -> str:
        return signed(movement.quantity)

    @admin.display(description=_("reference"))
    def reference(self, movement: Movement) -> str:
        return movement.change.reference


@admin.register(Balance)
class BalanceAdmin(ItemSearchMixin, ReadOnlyAdmin):
    list_display = ("item_", "location_", "lot", "expiry", "quantity_", "unit")
    list_display_links = None
    list_select_related = ("item", "location")
    list_filter = (BalanceFilter, LocationFilter)
    ordering = ("item_id", "location_id", "lot")
    fields = ("item", "location", "lot", "expires_on", "quantity")
    actions = stock_admin_actions(
        "balance", "issue", "transfer", "count", "discard", "return_out", "block", "unblock"
    )

    item_ = link_column("item", _("item"))
    location_ = link_column("location", _("location"))
    quantity_ = number_column("quantity", _("quantity"))

    @admin.display(description=_("expiry date"), ordering="expires_on")
    def expiry(self, balance: Balance) -> str:
        late = flag(_("expired")) if balance.expired else ""
        return format_html("{} {}", balance.expires_on or "", late)

    @admin.display(description=_("unit"))
    def unit(self, balance: Balance) -> str:
        return balance.item.unit
