"""Replaces the toolkit's admin, whose forms offer grants that are off and can edit a token."""

from typing import Any

import oauth2_provider.admin
from django import forms
from django.apps import apps
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.views.main import ChangeList
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop
from oauth2_provider import models as toolkit

from mcp_endpoint.oauth.provider.redirects import validate_redirect_uri
from mcp_endpoint.oauth.provider.revocation import revoke_access_token
from mcp_endpoint.oauth.tokens import PERSONAL_GRANT

admin.site.unregister(
    [
        toolkit.get_application_model(),
        toolkit.get_access_token_model(),
        toolkit.get_refresh_token_model(),
        toolkit.get_grant_model(),
        toolkit.get_id_token_model(),
    ]
)
apps.get_app_config("oauth2_provider").verbose_name = _("Apps and tokens")
for _model, _name, _plural in [
    (toolkit.get_application_model(), _("application"), _("applications")),
    (toolkit.get_access_token_model(), _("access token"), _("access tokens")),
]:
    _model._meta.verbose_name, _model._meta.verbose_name_plural = _name, _plural

# The toolkit marks these labels for translation, but comes with no catalogue.
_TOOLKIT_LABELS = [
    gettext_noop("client ID"),
    gettext_noop("client type"),
    gettext_noop("Confidential"),
    gettext_noop("Public"),
    gettext_noop("registration source"),
    gettext_noop("Manual"),
    gettext_noop("Dynamic Client Registration"),
    gettext_noop("Client ID Metadata Document"),
    gettext_noop("scope"),
    gettext_noop("created"),
    gettext_noop("updated"),
    gettext_noop("expires"),
]


class ClientForm(forms.ModelForm):
    name = forms.CharField(label=_("Name"), max_length=80)
    redirect_uris = forms.CharField(
        label=_("Redirect URIs"),
        widget=forms.Textarea({"rows": 3}),
        help_text=_("One on each line, as the app's documentation gives them."),
    )

    def clean_redirect_uris(self) -> str:
        uris = self.cleaned_data["redirect_uris"].split()
        for uri in uris:
            validate_redirect_uri(uri)
        return "\n".join(uris)


@admin.register(toolkit.get_application_model())
class ClientAdmin(admin.ModelAdmin):
    form = ClientForm
    list_display = ["__str__", "client_id", "client_type", "registration_source", "updated"]
    list_filter = ["registration_source"]
    search_fields = ["name", "client_id"]
    radio_fields = {"client_type": admin.HORIZONTAL}
    view_on_site = False

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).exclude(authorization_grant_type=PERSONAL_GRANT)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["name", "redirect_uris", "client_type", *(["client_id"] if obj else [])]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["client_id", "client_type"] if obj else []

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if not change:
            obj.authorization_grant_type = obj.GRANT_AUTHORIZATION_CODE
            self._show(request, _("Client ID:"), obj.client_id)
            if obj.client_type == obj.CLIENT_CONFIDENTIAL:
                self._show(request, _("Client secret, shown only this once:"), obj.client_secret)
        super().save_model(request, obj, form, change)

    def _show(self, request: HttpRequest, label: Any, value: str) -> None:
        code = '{} <code style="overflow-wrap: anywhere; user-select: all">{}</code>'
        self.message_user(request, format_html(code, label, value))


class TokenList(ChangeList):
    def get_queryset(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        tokens = super().get_queryset(request, *args, **kwargs)
        # List a connection once, by its newest token. An action still finds one that a refresh
        # has replaced since the list was shown.
        if request.method == "GET":
            return tokens.filter(refresh_token__revoked__isnull=True)
        return tokens


@admin.register(toolkit.get_access_token_model())
class TokenAdmin(admin.ModelAdmin):
    """Who has access. Deleting a row also revokes the tokens that refreshes made of it."""

    fields = list_display = ("user", "application", "scope", "created", "expires")
    list_select_related = ["user", "application"]
    search_fields = ["application__name", *oauth2_provider.admin.USER_SEARCH_FIELDS]
    show_full_result_count = False

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return TokenList

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        revoke_access_token(obj)

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for token in queryset:
            revoke_access_token(token)

    def response_action(
        self, request: HttpRequest, queryset: Any, *args: Any, **kwargs: Any
    ) -> Any:
        selected = set(request.POST.getlist(ACTION_CHECKBOX_NAME))
        if selected - {str(pk) for pk in queryset.values_list("pk", flat=True)}:
            message = _("The list was out of date, so nothing was revoked. Select again.")
            self.message_user(request, message, messages.ERROR)
            return None
        return super().response_action(request, queryset, *args, **kwargs)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
