"""The checks and the search, the same for every peer."""

from django.http import HttpResponse
from oauth2_provider.contrib.rest_framework import OAuth2Authentication

from inventory.search import search

DESCRIPTION = "Find items by name, SKU or barcode."


def refusal(request):
    """None if the token is good, has the scope, and its user has the permission."""
    found = OAuth2Authentication().authenticate(request)
    if found is None:
        return HttpResponse(status=401)
    user, token = found
    if not (token.allow_scopes(["inventory:read"]) and user.has_perm("inventory.view_item")):
        return HttpResponse(status=403)
    return None


def find(query):
    return {"results": search(query).rows}
