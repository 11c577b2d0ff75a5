"""What happened. Triggers in the database refuse to update or delete a change or a movement."""

from decimal import Decimal

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from inventory.models.catalog import Item, Location
from inventory.models.quantity import QuantityField, format_quantity
from inventory.models.stock import Hold


class Action(models.TextChoices):
    RECEIVE = "receive", pgettext_lazy("stock action", "receive")
    ISSUE = "issue", pgettext_lazy("stock action", "issue")
    DISCARD = "discard", pgettext_lazy("stock action", "discard")
    TRANSFER = "transfer", pgettext_lazy("stock action", "transfer")
    COUNT = "count", pgettext_lazy("stock action", "count")
    UNDO = "undo", pgettext_lazy("stock action", "undo")


class Via(models.TextChoices):
    ADMIN = "admin", _("admin site")
    REST = "rest", "REST"
    MCP = "mcp", "MCP"
    IMPORT = "import", _("import")


class Change(models.Model):
    """Movements that were applied together or not at all."""

    at = models.DateTimeField(_("time"), default=timezone.now)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("user"),
    )
    via = models.CharField(_("made through"), max_length=10, choices=Via)
    client = models.CharField(_("client"), max_length=255, blank=True)
    reason = models.CharField(_("reason"), max_length=500, blank=True)
    reference = models.CharField(_("reference"), max_length=100, blank=True)
    undoes = models.OneToOneField(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="undone_by",
        verbose_name=_("undoes"),
    )

    class Meta:
        verbose_name = _("stock change")
        verbose_name_plural = _("stock changes")
        default_permissions = ["view", "add"]
        permissions = [("undo_any_change", "Can undo anyone's change")]
        indexes = [
            models.Index(fields=["at", "id"], name="change_at"),
            models.Index(fields=["via", "id"], name="change_via"),
        ]

    def __str__(self) -> str:
        return f"#{self.pk}"


class Movement(models.Model):
    """One balance going up or down. A transfer is two; a count that agrees is one of 0."""

    change = models.ForeignKey(
        Change, models.PROTECT, related_name="movements", db_index=False, verbose_name=_("change")
    )
    action = models.CharField(_("action"), max_length=10, choices=Action)
    item = models.ForeignKey(
        Item, models.PROTECT, related_name="movements", db_index=False, verbose_name=_("item")
    )
    location = models.ForeignKey(
        Location,
        models.PROTECT,
        related_name="movements",
        db_index=False,
        verbose_name=_("location"),
    )
    lot = models.CharField(_("lot"), max_length=64, blank=True)
    quantity = QuantityField(_("quantity"))
    after = QuantityField(_("balance after"))
    hold = models.ForeignKey(
        Hold,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="movements",
        db_index=False,
        verbose_name=_("hold"),
    )
    # How much of the hold this fulfilled: less than `quantity` when more came than was expected.
    hold_quantity = QuantityField(default=Decimal(0), editable=False)

    # Copied from the change, so that each filter reads its newest rows from one index.
    at = models.DateTimeField(_("time"))
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        db_index=False,
        verbose_name=_("user"),
    )
    # Null rather than empty, which keeps the many rows without one out of the index.
    reference_key = models.TextField(null=True, editable=False)  # noqa: DJ001
    lot_key = models.TextField(null=True, editable=False)  # noqa: DJ001

    class Meta:
        verbose_name = _("movement")
        verbose_name_plural = _("movements")
        default_permissions = ["view"]
        constraints = [
            models.CheckConstraint(
                condition=Q(after__gte=0) & Q(after__gte=F("quantity")),
                name="movement_balance_not_negative",
            ),
            models.CheckConstraint(
                condition=Q(action="receive", quantity__gt=0)
                | Q(action__in=["issue", "discard"], quantity__lt=0)
                | Q(action__in=["transfer", "count", "undo"]),
                name="movement_sign_fits_action",
            ),
        ]
        indexes = [
            models.Index(fields=["at", "id"], name="movement_at"),
            *(
                models.Index(fields=[field, "at", "id"], name=f"movement_{field}")
                for field in ("change", "item", "location", "action")
            ),
            *(
                models.Index(
                    fields=[field, "at", "id"],
                    condition=Q((f"{field}__isnull", False)),
                    name=f"movement_{field}",
                )
                for field in ("user", "hold", "reference_key", "lot_key")
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_action_display()} {self.item.sku} {format_quantity(self.quantity)}"

    @property
    def before(self) -> Decimal:
        return self.after - self.quantity


class Redating(models.Model):
    """A lot's expiry date that a change replaced, kept so that an undo can put it back."""

    change = models.ForeignKey(Change, models.PROTECT, related_name="redatings")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    lot = models.CharField(max_length=64)
    old = models.DateField(null=True)
    new = models.DateField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.lot}: {self.old} to {self.new}"


class Submission(models.Model):
    """A form that has been applied, kept so that sending it again repeats only the answer."""

    token = models.CharField(max_length=64, primary_key=True)
    result = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.token
