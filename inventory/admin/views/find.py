"""The search box of every page."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from inventory import access, ledger
from inventory.admin.scanning.codes import identify
from inventory.admin.widgets.display import admin_url
from inventory.admin.widgets.pickers import search_term


def find(request: HttpRequest) -> HttpResponse:
    """A code opens its item or location. Other words go to the list of items."""
    term = search_term(request, "view_item")
    try:
        scan = identify(term, access.request_scope(request))
    except ledger.LedgerError:
        return redirect(f"{reverse('admin:inventory_item_changelist')}?{urlencode({'q': term})}")
    found = scan.item or scan.location
    assert found
    return redirect(admin_url(type(found), found.pk))
