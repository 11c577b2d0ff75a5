"""The admin's own templates load this; it is not for other projects."""

from django import template

from inventory.admin import _changes, _display, _home, _menu, _stock_forms

register = template.Library()

for _filter in (_display.number, _display.signed, _display.flag, _display.link, _display.moment):
    register.filter(_filter)

register.filter(_changes.describe)
register.simple_tag(_menu.lists_for)
register.simple_tag(_stock_forms.tasks_for)
register.inclusion_tag("admin/inventory/home.html", takes_context=True)(_home.home)
