"""The page on which each person chooses their own notices."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from inventory.events import http
from inventory.events.notices import sending
from inventory.events.notices.choices import addresses, choice_of
from inventory.models.events import Notice, NoticeChoice

_RECENT = 10


class NoticeForm(forms.ModelForm):
    language = forms.ChoiceField(label=_("Language"), choices=settings.LANGUAGES)

    class Meta:
        model = NoticeChoice
        fields = ("approvals", "digest", "by_mail", "chat_url", "language")

    def __init__(self, data: Any, instance: NoticeChoice) -> None:
        super().__init__(data, instance=instance, label_suffix="")
        if instance._state.adding:
            self.initial["language"] = (get_language() or "en")[:2]
        self.fields["digest"].help_text = _(
            "At %(hour)s:00, if there is something to tell: what to reorder, expiring lots, "
            "overdue holds, and what AI assistants changed."
        ) % {"hour": settings.DIGEST_HOUR}
        self.fields["by_mail"].help_text = _mail_help(instance.user)
        self.fields["chat_url"].widget.attrs["class"] = "vURLField"
        self.fields["chat_url"].help_text = _(
            "The address of an incoming webhook of Slack, Teams, Google Chat, Discord or "
            "Mattermost. Everyone in the channel reads what you are sent."
        )

    def clean_chat_url(self) -> str:
        url = self.cleaned_data["chat_url"]
        if url and "chat_url" in self.changed_data:
            http.validate_address(url)
        return url


def _mail_help(user: Any) -> Any:
    if not settings.SENDS_MAIL:
        return _(
            "Mail is not set up. The server's operator sets EMAIL_URL, like "
            "smtp+tls://user:password@host:587, and restarts the server."
        )
    return user.email or _("You have no mail address. Ask an administrator to add it to your page.")


def notices_page(request: HttpRequest) -> HttpResponse:
    user: Any = request.user
    choice = choice_of(user)
    has_channel = bool(addresses(choice))
    form = NoticeForm(request.POST if request.method == "POST" else None, choice)
    if form.is_valid():
        form.save()
        messages.success(request, _("Your choices are saved."))
        if "_test" in request.POST:
            _send_test(request, choice)
        return HttpResponseRedirect(request.path)
    recent = Notice.objects.filter(user=user).order_by("-pk")[:_RECENT]
    context = {
        **admin.site.each_context(request),
        "title": _("My notices"),
        "form": form,
        "has_channel": has_channel,
        "recent": [(each, "" if each.status == "delivered" else _why(each)) for each in recent],
    }
    return TemplateResponse(request, "admin/inventory/events/notices.html", context)


def _why(notice: Notice) -> str:
    return http.describe(notice.outcome)


def _send_test(request: HttpRequest, choice: NoticeChoice) -> None:
    for notice in sending.send_test(choice):
        values = {"channel": notice.get_channel_display(), "outcome": _why(notice)}
        if notice.status == Notice.Status.DELIVERED:
            messages.success(request, _("A test was sent by %(channel)s.") % values)
        else:
            messages.error(request, _("The test by %(channel)s failed: %(outcome)s") % values)
