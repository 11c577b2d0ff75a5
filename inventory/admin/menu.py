"""The links in every page's header. A side bar would leave too little room for columns."""

from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from inventory.admin.reports.month_end import MONTH_END
from inventory.admin.reports.pages import PERMISSIONS
from inventory.models import Balance, Change, Hold, Item, Location, Movement


def menu_links_for(user: Any) -> list[tuple[Any, str]]:
    links = [
        (meta.verbose_name_plural, reverse(f"admin:inventory_{meta.model_name}_changelist"))
        for meta in (model._meta for model in (Item, Location, Balance, Hold, Movement, Change))
        if user.has_perm(f"inventory.view_{meta.model_name}")
    ]
    if user.has_perms(PERMISSIONS):
        links.append((_("Reports"), reverse("admin:inventory_report", args=["reorder"])))
    if user.has_perms(MONTH_END):
        links.append((_("Month end"), reverse("admin:inventory_month_end")))
    return links


def listed_apps(app_list: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The home page leaves out django-axes: it has no Japanese, and a person's page has Unlock."""
    return [app for app in app_list if app["app_label"] != "axes"]
