from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from inventory.access import request_scope
from inventory.admin.base.lists import LargeTableAdmin
from inventory.admin.base.stale import StaleGuardForm, StaleGuardMixin
from inventory.admin.widgets.display import local_time
from inventory.events import http, webhooks
from inventory.models.events import Delivery, EventType, Webhook


def may(request: HttpRequest, action: str) -> bool:
    """A webhook is sent the events of every site, so it is not for a user who has only some."""
    allowed = request.user.has_perm(f"inventory.{action}_webhook")
    return allowed and not request_scope(request).limited


def switched_off_warnings(request: HttpRequest) -> list[str]:
    """For the home page, which an administrator sees even if no notice can reach them."""
    if not may(request, "change"):
        return []
    dead = Webhook.objects.filter(active=False, failing_since__isnull=False)
    return [_("The webhook %(name)s was switched off") % {"name": each} for each in dead]


class WebhookForm(StaleGuardForm, forms.ModelForm):
    types = forms.MultipleChoiceField(
        label=_("Events"),
        choices=lambda: [(value, f"{label} ({value})") for value, label in EventType.choices],
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text=_("Tick none to send them all."),
    )

    def clean_url(self) -> str:
        url = self.cleaned_data["url"]
        # One that is no longer allowed can still be switched off.
        if url != self.instance.url:
            http.validate_address(url)
        return url


@admin.register(Webhook)
class WebhookAdmin(StaleGuardMixin, LargeTableAdmin):
    form = WebhookForm
    list_display = ("name_", "state", "deliveries_")
    ordering = ("pk",)
    actions = None
    change_form_template = "admin/inventory/events/webhook.html"

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, "view") or may(request, "change")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return may(request, "add")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, "change")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, "delete")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Webhook]:
        waiting = Delivery.objects.filter(webhook=OuterRef("pk"), status=Delivery.Status.WAITING)
        count = waiting.values("webhook").annotate(count=Count("*")).values("count")
        return super().get_queryset(request).annotate(waiting=Subquery(count))

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj and not may(request, "change"):
            return ("name_", *self.get_readonly_fields(request, obj))  # No address or secret.
        edited = ("name", "url", "secret", "types", "active")
        return (*self.get_readonly_fields(request, obj), *edited)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ("state", "deliveries_") if obj else ()

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Its deliveries go with it, and are too many to list."""
        return [str(each) for each in objs], {self.opts.verbose_name_plural: len(objs)}, set(), []

    def save_model(self, request: HttpRequest, obj: Webhook, form: Any, change: bool) -> None:
        # Only what was edited, since a worker may be updating the rest.
        obj.save(update_fields=form.changed_data if change else None)
        if change and form.changed_data:
            webhooks.start_afresh(obj)

    def response_add(self, request: HttpRequest, obj: Any, *args: Any) -> HttpResponse:
        return self._test_if_asked(request, obj) or super().response_add(request, obj, *args)

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        return self._test_if_asked(request, obj) or super().response_change(request, obj)

    def _test_if_asked(self, request: HttpRequest, webhook: Webhook) -> HttpResponse | None:
        if "_test" not in request.POST:
            return None

        def send() -> None:
            answer = webhooks.send_test(webhook)
            text = (
                _("The test arrived: %(outcome)s")
                if answer.ok
                else _("The test failed: %(outcome)s")
            )
            level = messages.SUCCESS if answer.ok else messages.ERROR
            messages.add_message(request, level, text % {"outcome": http.describe(answer.outcome)})

        # Not inside the form's transaction, where a slow receiver would hold SQLite's write lock.
        transaction.on_commit(send)
        return HttpResponseRedirect(reverse("admin:inventory_webhook_change", args=[webhook.pk]))

    @admin.display(description=_("name"))
    def name_(self, webhook: Webhook) -> str:
        return str(webhook)

    @admin.display(description=_("status"))
    def state(self, webhook: Webhook) -> str:
        if not webhook.failing_since:
            return str(_("On") if webhook.active else _("Off"))
        text = (
            _("Failing since %(time)s")
            if webhook.active
            else _("Off, after failing since %(time)s")
        )
        shown = text % {"time": local_time(webhook.failing_since)}
        return format_html('<span class="bad">{}</span>', shown)

    @admin.display(description=_("Deliveries"))
    def deliveries_(self, webhook: Any) -> str:
        url = reverse("admin:inventory_delivery_changelist")
        waiting = _("%(count)s waiting") % {"count": webhook.waiting} if webhook.waiting else ""
        link = '<a href="{}?webhook__id__exact={}">{}</a> <span class="nowrap">{}</span>'
        return format_html(link, url, webhook.pk, _("See all"), waiting)
