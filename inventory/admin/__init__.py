"""The staff's pages, on Django's default admin site. Importing this registers them."""

from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from inventory.admin import audit, foreign, movements  # noqa: F401
from inventory.admin.changes import model_admin as change_admin  # noqa: F401
from inventory.admin.events import deliveries, webhooks  # noqa: F401
from inventory.admin.holds import model_admin as hold_admin  # noqa: F401
from inventory.admin.items import model_admin as item_admin  # noqa: F401
from inventory.admin.locations import model_admin as location_admin  # noqa: F401
from inventory.admin.users import user_admin  # noqa: F401

__all__: list[str] = []

admin.site.site_header = admin.site.site_title = _("Inventory")
admin.site.index_title = _("Today")
admin.site.site_url = None
admin.site.enable_nav_sidebar = False
