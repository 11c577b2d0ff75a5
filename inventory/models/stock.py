"""Balances, and the holds that reserve stock or expect a delivery."""

from decimal import Decimal

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from inventory.models.catalog import Item
from inventory.models.locations import Location
from inventory.models.quantity import QuantityField, format_quantity


class Balance(models.Model):
    """The sum of the movements of one item, location and lot. The row stays when it reaches 0."""

    item = models.ForeignKey(
        Item, models.PROTECT, related_name="balances", db_index=False, verbose_name=_("item")
    )
    location = models.ForeignKey(
        Location,
        models.PROTECT,
        related_name="balances",
        db_index=False,
        verbose_name=_("location"),
    )
    lot = models.CharField(_("lot"), max_length=64, blank=True)
    expires_on = models.DateField(_("expiry date"), null=True, blank=True)
    quantity = QuantityField(_("quantity"), default=Decimal(0))
    moved_at = models.DateTimeField(_("last moved"), default=timezone.now)
    # Like the expiry date, the same on every balance of a lot.
    blocked = models.BooleanField(_("blocked"), default=False, db_default=False)
    # Whether the item's stored totals count this balance as expired. It lags behind `expired`
    # from midnight until the next write of the item, and `inventory.access` makes up for that.
    counted_expired = models.BooleanField(default=False, db_default=False, editable=False)

    class Meta:
        verbose_name = _("balance")
        verbose_name_plural = _("balances")
        default_permissions = ["view"]
        constraints = [
            models.UniqueConstraint(fields=["item", "location", "lot"], name="balance_unique"),
            models.CheckConstraint(condition=Q(quantity__gte=0), name="balance_not_negative"),
            models.CheckConstraint(
                condition=Q(expires_on=None) | ~Q(lot=""), name="balance_expiry_needs_lot"
            ),
        ]
        indexes = [
            models.Index(fields=["location", "item"], name="balance_location"),
            models.Index(
                fields=["item"], condition=Q(blocked=True, quantity__gt=0), name="balance_blocked"
            ),
            models.Index(
                fields=["expires_on", "id"],
                condition=Q(expires_on__isnull=False, quantity__gt=0),
                name="balance_expiring",
            ),
            models.Index(
                fields=["counted_expired", "expires_on"],
                condition=Q(expires_on__isnull=False, quantity__gt=0),
                name="balance_counted_expired",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.item.sku} {self.location} {self.lot}".rstrip()

    @property
    def expired(self) -> bool:
        """A lot is still good on its expiry date."""
        return self.expires_on is not None and self.expires_on < timezone.localdate()

    @property
    def usable(self) -> bool:
        """Whether it counts towards what is available."""
        return self.location.for_sale and not self.blocked and not self.expired


class Hold(models.Model):
    """One line of an order. An order is the holds that share a reference."""

    class Kind(models.TextChoices):
        RESERVED = "reserved", _("reserved")
        EXPECTED = "expected", _("expected")

    class Status(models.TextChoices):
        OPEN = "open", _("open")
        FULFILLED = "fulfilled", _("fulfilled")
        RELEASED = "released", _("released")

    item = models.ForeignKey(
        Item, models.PROTECT, related_name="holds", db_index=False, verbose_name=_("item")
    )
    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.OPEN)
    # What is still to leave or arrive. A released hold keeps the figure that it last had.
    quantity = QuantityField(_("quantity"))
    fulfilled = QuantityField(_("fulfilled so far"), default=Decimal(0))
    reference = models.CharField(_("reference"), max_length=100, blank=True)
    reference_key = models.TextField(editable=False, blank=True)
    due_on = models.DateField(_("due date"), null=True, blank=True)
    location = models.ForeignKey(
        Location,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="holds",
        verbose_name=_("location"),
    )
    party = models.CharField(
        _("customer or supplier"), max_length=200, blank=True, db_default="", default=""
    )
    party_key = models.TextField(editable=False, blank=True, db_default="", default="")
    unit_cost = QuantityField(_("unit cost"), null=True, blank=True)
    # Reserved beyond what was available, so it waits behind the other reservations.
    backorder = models.BooleanField(_("backorder"), default=False, db_default=False)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("user"),
    )
    created_at = models.DateTimeField(_("created"), default=timezone.now)

    class Meta:
        verbose_name = _("hold")
        verbose_name_plural = _("holds")
        default_permissions = ["view", "add", "change"]
        constraints = [
            models.CheckConstraint(
                condition=Q(status="fulfilled", quantity=0)
                | Q(status__in=["open", "released"], quantity__gt=0),
                name="hold_quantity_fits_status",
            ),
            models.CheckConstraint(
                condition=Q(kind__in=["reserved", "expected"], fulfilled__gte=0), name="hold_valid"
            ),
        ]
        indexes = [
            models.Index(fields=["item", "status"], name="hold_item"),
            models.Index(fields=["reference_key"], name="hold_reference"),
            models.Index(fields=["status", "id"], name="hold_status"),
            models.Index(fields=["party_key"], name="hold_party"),
            models.Index(fields=["status", "kind", "due_on"], name="hold_due"),
        ]

    def __str__(self) -> str:
        return f"#{self.pk} {self.item.sku} × {format_quantity(self.quantity)} {self.reference}"

    @property
    def ordered(self) -> Decimal:
        return self.quantity + self.fulfilled

    @property
    def overdue(self) -> bool:
        is_open = self.status == self.Status.OPEN
        return is_open and self.due_on is not None and self.due_on < timezone.localdate()
