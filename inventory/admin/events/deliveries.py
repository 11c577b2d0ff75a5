import json
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from inventory.admin.base.lists import ReadOnlyAdmin
from inventory.admin.events.webhooks import may
from inventory.admin.widgets.display import local_time
from inventory.events import http, webhooks
from inventory.models.events import Delivery

_CHARACTERS_SHOWN = 20_000


@admin.register(Delivery)
class DeliveryAdmin(ReadOnlyAdmin):
    list_display = ("type", "state", "when", "webhook", "attempts", "answer", "next_attempt")
    list_select_related = ("webhook", "event")
    list_filter = ("status", "webhook")
    ordering = ("-id",)
    actions = ("send_again",)
    fields = (*list_display, "body")

    def has_module_permission(self, request: HttpRequest) -> bool:
        return False  # Each webhook links to its own.

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, "view") or may(request, "change")

    def has_resend_permission(self, request: HttpRequest) -> bool:
        return may(request, "change")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Delivery]:
        return super().get_queryset(request).select_related("webhook", "event").defer("event__data")

    @admin.action(description=_("Send again"), permissions=["resend"])
    def send_again(self, request: HttpRequest, deliveries: QuerySet[Delivery]) -> None:
        if deliveries.filter(webhook__active=False).exists():
            messages.warning(request, _("A webhook that is off gets nothing until it is on again."))
        count = webhooks.send_again(deliveries)
        messages.success(request, _("Deliveries to be sent again: %(count)s") % {"count": count})

    @admin.display(description=_("Event"))
    def type(self, delivery: Delivery) -> str:
        return delivery.event.type if delivery.event else webhooks.TEST

    @admin.display(description=_("time"))
    def when(self, delivery: Delivery) -> str:
        return local_time(delivery.event.at if delivery.event else delivery.created_at)

    @admin.display(description=_("status"))
    def state(self, delivery: Delivery) -> str:
        colour = {"delivered": "good", "failed": "bad"}.get(delivery.status, "")
        return format_html(
            '<span class="nowrap {}">{}</span>', colour, delivery.get_status_display()
        )

    @admin.display(description=_("Last answer"))
    def answer(self, delivery: Delivery) -> str:
        return http.describe(delivery.outcome)

    @admin.display(description=_("next attempt"))
    def next_attempt(self, delivery: Delivery) -> str:
        webhook = delivery.webhook
        if delivery.status != Delivery.Status.WAITING or not webhook.active:
            return ""
        return local_time(max(delivery.due_at, webhook.busy_until))

    @admin.display(description=_("Body"))
    def body(self, delivery: Delivery) -> str:
        text = json.dumps(webhooks.payload(delivery), ensure_ascii=False, indent=2)
        shown = Truncator(text).chars(_CHARACTERS_SHOWN)
        return format_html('<pre class="scrolls">{}</pre>', shown)
