"""History. Triggers in the database refuse to update or delete a change, movement or edit."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from inventory.models.catalog import Item, lookup_key
from inventory.models.locations import Location
from inventory.models.quantity import QuantityField, format_quantity
from inventory.models.stock import Hold


class Action(models.TextChoices):
    RECEIVE = "receive", pgettext_lazy("stock action", "receive")
    ISSUE = "issue", pgettext_lazy("stock action", "issue")
    DISCARD = "discard", pgettext_lazy("stock action", "discard")
    TRANSFER = "transfer", pgettext_lazy("stock action", "transfer")
    COUNT = "count", pgettext_lazy("stock action", "count")
    UNDO = "undo", pgettext_lazy("stock action", "undo")
    RETURN_IN = "return_in", pgettext_lazy("stock action", "customer return")
    RETURN_OUT = "return_out", pgettext_lazy("stock action", "return to supplier")
    CONSUME = "consume", pgettext_lazy("stock action", "consume")
    PRODUCE = "produce", pgettext_lazy("stock action", "produce")
    BLOCK = "block", pgettext_lazy("stock action", "block")
    UNBLOCK = "unblock", pgettext_lazy("stock action", "unblock")
    REPRICE = "reprice", pgettext_lazy("stock action", "reprice")


class Via(models.TextChoices):
    ADMIN = "admin", _("admin site")
    REST = "rest", "REST"
    MCP = "mcp", "MCP"
    IMPORT = "import", _("import")


def day_of(at: datetime) -> date:
    """The warehouse's day, whichever time zone a request has switched to."""
    return timezone.localdate(at, timezone.get_default_timezone())


class OccurredOnField(models.DateField):
    """Left empty, it is the day of the row's `at`."""

    def pre_save(self, model_instance: Any, add: bool) -> Any:
        if getattr(model_instance, self.attname) is None:
            setattr(model_instance, self.attname, day_of(model_instance.at))
        return super().pre_save(model_instance, add)

    def deconstruct(self) -> Any:
        name, _path, args, kwargs = super().deconstruct()
        return name, "django.db.models.DateField", args, kwargs


class StockChangeManager(models.Manager["Change"]):
    def get_queryset(self) -> models.QuerySet["Change"]:
        return super().get_queryset().filter(kind=Change.Kind.STOCK)


class Change(models.Model):
    """Movements and edits that were applied together or not at all.

    `Change.objects` has the changes that have movements, and `Change.log` has them all.
    """

    class Kind(models.TextChoices):
        STOCK = "stock", pgettext_lazy("kind of change", "stock")
        ITEM = "item", _("item")
        HOLD = "hold", _("hold")
        LOCATION = "location", _("location")

    kind = models.CharField(
        _("kind"), max_length=10, choices=Kind, default=Kind.STOCK, db_default="stock"
    )
    at = models.DateTimeField(_("time"), default=timezone.now)
    occurred_on = OccurredOnField(_("date"), blank=True)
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
    # The client id of the app or personal token. With the user, it identifies a connection.
    connection = models.CharField(
        _("connection"), max_length=255, blank=True, db_default="", default=""
    )
    party = models.CharField(
        _("customer or supplier"), max_length=200, blank=True, db_default="", default=""
    )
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

    log = models.Manager["Change"]()
    objects = StockChangeManager()

    class Meta:
        verbose_name = _("stock change")
        verbose_name_plural = _("stock changes")
        default_permissions = ["view", "add"]
        permissions = [("undo_any_change", "Can undo anyone's change")]
        indexes = [
            models.Index(fields=["at", "id"], name="change_at"),
            models.Index(fields=["via", "id"], name="change_via"),
            models.Index(fields=["kind", "id"], name="change_kind"),
            models.Index(fields=["occurred_on", "id"], name="change_day"),
            models.Index(fields=["user", "connection", "at"], name="change_connection"),
        ]

    def __str__(self) -> str:
        return f"#{self.pk}"


class Movement(models.Model):
    """One balance going up or down.

    A transfer is two movements. A count that agrees, a block, an unblock and a reprice move 0.
    """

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
    # The item's unit at the time. Null in rows older than this column: read `booked_unit`.
    item_unit = models.CharField(_("unit"), max_length=20, null=True, editable=False)  # noqa: DJ001
    # The pack that the line was given in, if any. `quantity` is in the unit all the same.
    pack = models.CharField(_("pack"), max_length=20, null=True, editable=False)  # noqa: DJ001
    pack_size = QuantityField(_("pack size"), null=True, editable=False)
    # The change's party, else the hold's.
    party = models.CharField(  # noqa: DJ001
        _("customer or supplier"), max_length=200, null=True, editable=False
    )
    # The change's day, but a reprice or a restatement has the day of its origin.
    occurred_on = OccurredOnField(_("date"), blank=True)
    counted_at = models.DateTimeField(_("counted at"), null=True, editable=False)
    # What a receipt cost; null stands for the item's own cost on that day. For a product it is the
    # item's own cost, by which the products of a change share the worth of what was consumed.
    unit_cost = QuantityField(_("unit cost"), null=True, editable=False)
    # The movement that this one undoes, reprices or returns, or the count that it restates.
    origin = models.ForeignKey(
        "self", models.PROTECT, null=True, related_name="+", db_index=False, editable=False
    )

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
    party_key = models.TextField(null=True, editable=False)  # noqa: DJ001

    # Not stored. The ledger sets these on the movements that it returns; see `books.set_values`.
    expires_on: date | None = None
    value: Decimal | None = None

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
                condition=Q(action__in=["receive", "return_in", "produce"], quantity__gt=0)
                | Q(action__in=["issue", "discard", "return_out", "consume"], quantity__lt=0)
                | Q(action__in=["block", "unblock", "reprice"], quantity=0)
                | Q(action__in=["transfer", "count", "undo"]),
                name="movement_sign_fits_action",
            ),
        ]
        indexes = [
            models.Index(fields=["at", "id"], name="movement_at"),
            models.Index(fields=["occurred_on", "id"], name="movement_day"),
            models.Index(fields=["item", "occurred_on"], name="movement_item_day"),
            models.Index(fields=["action", "occurred_on"], name="movement_action_day"),
            models.Index(
                fields=["origin"], condition=Q(origin__isnull=False), name="movement_origin"
            ),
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
                for field in ("user", "hold", "reference_key", "lot_key", "party_key")
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_action_display()} {self.item.sku} {format_quantity(self.quantity)}"

    @property
    def before(self) -> Decimal:
        return self.after - self.quantity

    @property
    def is_restatement(self) -> bool:
        return self.action == Action.COUNT and self.origin_id is not None

    @property
    def booked_unit(self) -> str:
        return self.item_unit or self.item.unit


def cancelled() -> Exists:
    """The movements that were undone on their own day. An undo after a close leaves it standing."""
    same_day = {"origin": OuterRef("pk"), "occurred_on": OuterRef("occurred_on")}
    return Exists(Movement.objects.filter(action=Action.UNDO, **same_day))


def of_reference(reference: str) -> Q:
    """The movements that were booked under this reference, or against an order that has it."""
    key = lookup_key(reference)
    if not key:
        return Q(pk__in=[])
    # A union reads two indexes. With OR, both databases would read all of history.
    booked = Movement.objects.filter(reference_key=key).values("pk")
    ordered = Movement.objects.filter(hold__in=Hold.objects.filter(reference_key=key)).values("pk")
    return Q(pk__in=booked.union(ordered))


class Edit(models.Model):
    """The old and new value of one field. A creation or deletion is one row with all the values.

    It outlives an item or location that is deleted, so `label` keeps the SKU or code.
    """

    CREATED, DELETED = "created", "deleted"

    class Subject(models.TextChoices):
        ITEM = "item", _("item")
        HOLD = "hold", _("hold")
        LOCATION = "location", _("location")
        LOT = "lot", _("lot")

    change = models.ForeignKey(Change, models.PROTECT, related_name="edits")
    subject = models.CharField(max_length=10, choices=Subject)
    item = models.ForeignKey(
        Item, models.DO_NOTHING, null=True, related_name="+", db_constraint=False
    )
    hold = models.ForeignKey(Hold, models.PROTECT, null=True, related_name="edits")
    location = models.ForeignKey(
        Location, models.DO_NOTHING, null=True, related_name="+", db_constraint=False
    )
    lot = models.CharField(max_length=64, blank=True)
    label = models.CharField(max_length=64)
    field = models.CharField(max_length=30)
    old = models.JSONField(null=True)
    new = models.JSONField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.label} {self.field}: {self.old} to {self.new}"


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
