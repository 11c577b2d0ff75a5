"""Locations, which nest as sites, aisles and bins, and the sites that a user is limited to."""

from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import connection, models, transaction
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from inventory.models.catalog import Barcode, lookup_key

MAX_DEPTH = 10


class Location(models.Model):
    DERIVED = ("code_key", "name_key", "path", "parent_sellable")

    code = models.CharField(_("code"), max_length=64)
    name = models.CharField(_("name"), max_length=200, blank=True)
    parent = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="children",
        verbose_name=_("part of"),
    )
    sellable = models.BooleanField(
        _("sellable"),
        default=True,
        help_text=_("Turn off for returns or quarantine: on hand, but not available or picked."),
    )
    code_key = models.TextField(editable=False)
    name_key = models.TextField(editable=False)
    # The ids of the locations above this one, from the top: "" for a site, "3/17/" for a bin.
    path = models.CharField(
        max_length=255, default="", db_default="", editable=False, db_index=True
    )
    # False if any location above this one is not sellable.
    parent_sellable = models.BooleanField(default=True, db_default=True, editable=False)

    class Meta:
        verbose_name = _("location")
        verbose_name_plural = _("locations")
        ordering = ["code_key"]
        constraints = [
            models.UniqueConstraint(fields=["code_key"], name="location_code_unique"),
            models.CheckConstraint(condition=~Q(code_key=""), name="location_has_code"),
        ]
        indexes = [models.Index(fields=["name_key"], name="location_name")]

    def __str__(self) -> str:
        return self.code

    def save(self, **kwargs: Any) -> None:
        self.derive()
        if kwargs.get("update_fields"):
            kwargs["update_fields"] = {*kwargs["update_fields"], *self.DERIVED}
        # The ledger receives the save signals, and updates the bins below and the item totals.
        with transaction.atomic():
            super().save(**kwargs)

    def derive(self) -> "Location":
        """Fill the `DERIVED` fields. `save()` does; call it yourself before a bulk write."""
        self.code_key = lookup_key(self.code)
        self.name_key = lookup_key(self.name)
        self.path = self.parent.child_path if self.parent else ""
        self.parent_sellable = self.parent.for_sale if self.parent else True
        return self

    def clean(self) -> None:
        errors = {"code": self._code_error(), "parent": self._parent_error()}
        if errors := {field: message for field, message in errors.items() if message}:
            raise ValidationError(errors)

    @property
    def for_sale(self) -> bool:
        """Whether this location and all above it are sellable."""
        return self.sellable and self.parent_sellable

    @property
    def child_path(self) -> str:
        """What the `path` of every location below this one starts with."""
        return f"{self.path}{self.pk}/"

    @property
    def lineage(self) -> list[int]:
        """The ids from its site down to itself."""
        return [*map(int, self.path.split("/")[:-1]), self.pk]

    @property
    def site_id(self) -> int:
        return self.lineage[0]

    def contains(self, other: "Location") -> bool:
        """Whether `other` is this location or below it."""
        return other.pk == self.pk or other.path.startswith(self.child_path)

    def _code_error(self) -> Any:
        key = lookup_key(self.code or "")
        if self.code and not key:
            return _("Use at least one visible character.")
        if not (self.code or "").replace("\u3000", " ").isprintable():
            return _("Use visible characters on one line.")
        if other := Location.objects.filter(code_key=key).first():
            message = _("Location %(code)s already exists.")
            return None if other.pk == self.pk else message % {"code": other.code}
        # A scan could not tell the two apart.
        if barcode := Barcode.objects.filter(key=key).select_related("item").first():
            message = _("%(code)s is already a barcode of %(sku)s.")
            return message % {"code": self.code, "sku": barcode.item.sku}
        return None

    def _parent_error(self) -> Any:
        if not self.parent:
            return None
        if self.pk in self.parent.lineage:
            message = _("%(parent)s is %(code)s or lies inside it. Choose a parent outside it.")
            return message % {"parent": self.parent.code, "code": self.code}
        levels = 1
        if self.pk:
            paths = Location.objects.filter(path__startswith=self.child_path).values_list("path")
            deepest = max((path.count("/") for (path,) in paths.order_by().distinct()), default=0)
            levels += max(deepest - self.path.count("/"), 0)
        if len(self.parent.lineage) + levels > MAX_DEPTH:
            message = _("Locations nest at most %(most)s deep. Choose a parent higher up.")
            return message % {"most": MAX_DEPTH}
        return None


def below(location: Location, field: str = "location") -> Q:
    """The rows whose `field` is this location or one below it. On `Location`, the field is "pk"."""
    if not location.children.exists():
        # Plain equality lets a list read its newest rows straight from an index.
        return Q((field, location.pk))
    return Q((f"{field}__in", inside([location]).values("pk")))


def inside(locations: list[Location]) -> models.QuerySet[Location]:
    """These locations, and all below them."""
    return Location.objects.filter(is_inside(locations))


def is_inside(locations: list[Location], prefix: str = "") -> Q:
    """`inside` as a condition. On balances, the prefix is "location__"."""
    condition = Q((f"{prefix}pk__in", [location.pk for location in locations]))
    for location in locations:
        start = location.child_path
        if connection.vendor == "sqlite":
            # SQLite's LIKE reads no index, so this asks for the range: "0" comes right after "/".
            condition |= Q((f"{prefix}path__gte", start), (f"{prefix}path__lt", f"{start[:-1]}0"))
        else:
            condition |= Q((f"{prefix}path__startswith", start))
    return condition


def for_sale(prefix: str = "") -> Q:
    """`Location.for_sale` as a condition. On balances, the prefix is "location__"."""
    return Q((f"{prefix}sellable", True), (f"{prefix}parent_sellable", True))


class UserSite(models.Model):
    """A location that a user works in, with all below it. A user with none works everywhere."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.CASCADE,
        related_name="inventory_sites",
        db_index=False,
        verbose_name=_("user"),
    )
    # Protected, because losing their last site would show a user every site.
    location = models.ForeignKey(
        Location, models.PROTECT, related_name="user_sites", verbose_name=_("site")
    )

    class Meta:
        verbose_name = _("site")
        verbose_name_plural = _("sites")
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["user", "location"], name="user_site_unique")
        ]

    def __str__(self) -> str:
        return str(self.location)
