"""Finding every page of the admin, so that a test covers a new one without being told."""

from uuid import uuid4

from django.contrib import admin
from django.urls import URLResolver, reverse

from inventory.admin.reports.pages import PAGES


def routes(patterns=None):
    """An address for each route. One that takes an id names the newest row of its model."""
    for pattern in admin.site.get_urls() if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns)
        elif pattern.name:
            for arguments in _arguments(pattern):
                yield reverse(f"admin:{pattern.name}", kwargs=arguments)


def _arguments(pattern):
    names = pattern.pattern.regex.groupindex.keys()
    if "kind" in names:
        return [{"kind": kind} for kind in PAGES]
    if "app_label" in names:
        return [{"app_label": model._meta.app_label} for model in admin.site._registry]
    if "uuid" in str(pattern.pattern):
        return [dict.fromkeys(names, uuid4())]
    model_admin = getattr(pattern.callback, "model_admin", None)
    row = model_admin and model_admin.model._default_manager.order_by("pk").last()
    return [dict.fromkeys(names, row.pk if row else 1)]


def open_every_page(client, also=()):
    """The response of every route, and of `also`, by address."""
    return {page: client.get(page, follow=True) for page in dict.fromkeys([*routes(), *also])}
