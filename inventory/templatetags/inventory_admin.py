"""The admin's own templates load this; it is not for other projects."""

from django import template

from inventory.admin import home, menu
from inventory.admin.changes import details
from inventory.admin.stock import actions
from inventory.admin.users import roles
from inventory.admin.widgets import display
from inventory.money import format_money

register = template.Library()

for _filter in (display.number, display.signed, display.flag, display.link, display.local_time):
    register.filter(_filter)

register.filter(details.describe)
register.filter("money", format_money)
register.filter(display.order_link)
register.filter(display.lot_link)
register.filter(menu.listed_apps)
register.filter(roles.role_of)
register.simple_tag(menu.menu_links_for)
register.simple_tag(actions.stock_actions_for)
register.inclusion_tag("admin/inventory/home.html", takes_context=True)(home.home)
