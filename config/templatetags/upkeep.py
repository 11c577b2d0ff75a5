"""Warnings about backups, storage and webhooks, for a Manager's home page."""

from collections.abc import Iterator

from django import template
from django.utils import formats, timezone
from django.utils.translation import gettext as _

from config.backups import automatic
from config.storage import storage_state
from inventory.admin.events.webhooks import switched_off_warnings

register = template.Library()


@register.simple_tag(takes_context=True)
def upkeep_warnings(context: template.RequestContext) -> list[str]:
    if not context["request"].user.has_perm("mcp_endpoint.view_auditentry"):
        return []
    return [*_storage_warnings(), *_backup_warnings(), *switched_off_warnings(context.request)]


def _storage_warnings() -> Iterator[str]:
    state = storage_state()
    if state == "full":
        yield _("The server's storage is full, and nothing can be saved. Make room on its disk.")
    elif state == "low":
        yield _("The server's disk is nearly full. Make room before saving starts to fail.")


def _backup_warnings() -> Iterator[str]:
    if not automatic.is_on():
        return
    last = automatic.last_taken_at()
    if failure := automatic.last_failure():
        yield _("The last backup failed: %(reason)s") % {"reason": failure}
    elif last is None:
        yield _("There is no daily backup yet. If this stays, check that the worker is running.")
    if last and timezone.now() - last > automatic.OVERDUE:
        day = formats.date_format(timezone.localtime(last))
        yield _("The last backup is from %(day)s. Check that the worker is running.") % {"day": day}
