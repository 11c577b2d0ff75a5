"""What the books keep besides the movements: earlier costs, checkpoints and closed months."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from inventory.models.catalog import Item
from inventory.models.history import Via
from inventory.models.quantity import QuantityField


class PastCost(models.Model):
    """The `unit_cost` that an item had before a day. After the last of these, it has its own."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    replaced_on = models.DateField()
    unit_cost = QuantityField(null=True)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["item", "replaced_on"], name="past_cost_item")]

    def __str__(self) -> str:
        return f"{self.unit_cost} before {self.replaced_on}"


class Checkpoint(models.Model):
    """An item's stock at the end of a month in which it moved. It can always be made again.

    If an item has one, it has one for each earlier month in which it moved.
    """

    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    method = models.CharField(max_length=20)
    day = models.DateField()
    state = models.JSONField()
    # Of the month's movements, by id, since a later return or undo takes its origin's value.
    movement_values = models.JSONField()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["item", "method", "day"], name="checkpoint_unique")
        ]

    def __str__(self) -> str:
        return f"{self.item_id} on {self.day}"


class Closing(models.Model):
    """A month was closed or reopened. The newest row says what is closed now. Append-only."""

    month = models.DateField(_("month"))
    reopened = models.BooleanField(_("reopened"), default=False)
    closed_through = models.DateField(_("closed through"), null=True)
    method = models.CharField(_("costing method"), max_length=20)
    # The stock at the end of a closed month, as text, since a total can exceed any column.
    quantity = models.TextField(blank=True, editable=False)
    value = models.TextField(blank=True, editable=False)
    at = models.DateTimeField(_("time"), default=timezone.now)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("user"),
    )
    # Empty for the command.
    via = models.CharField(_("made through"), max_length=10, choices=Via, blank=True)

    class Meta:
        default_permissions = ()
        permissions = [("close_month", "Can close and reopen a month")]

    def __str__(self) -> str:
        return f"{self.month:%Y-%m} {'reopened' if self.reopened else 'closed'}"
