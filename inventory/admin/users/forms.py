from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelectMultiple
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.models import Group
from django.utils.translation import gettext_lazy as _

from inventory.admin.base.stale import StaleGuardForm
from inventory.admin.users.removal import LAST_ADMINISTRATOR, are_last_administrators
from inventory.admin.users.roles import describe_role
from inventory.models import Location, UserSite
from mcp_endpoint.oauth.connections import list_connections
from mcp_endpoint.oauth.locks import unlock

END, KEEP = "end", "keep"
_ADMINISTRATOR_FLAGS = ("is_active", "is_staff", "is_superuser")


class RoleField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Group) -> str:
        return describe_role(obj)


class RolesField(RoleField, forms.ModelMultipleChoiceField):
    pass


class SitesForm(forms.Form):
    sites = forms.ModelMultipleChoiceField(
        Location.objects.all(),
        label=_("Sites"),
        required=False,
        widget=AutocompleteSelectMultiple(UserSite._meta.get_field("location"), admin.site),
        help_text=_("They see and move stock only there. Leave it empty for all sites."),
    )

    def save_sites(self, user: Any) -> None:
        sites = list(self.cleaned_data["sites"])
        user.inventory_sites.exclude(location__in=sites).delete()
        for site in sites:
            user.inventory_sites.get_or_create(location=site)


class AddUserForm(SitesForm, auth_forms.AdminUserCreationForm):
    role = RoleField(Group.objects.order_by("pk"), label=_("Role"), widget=forms.RadioSelect)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["is_staff"] = True


class ChangeUserForm(StaleGuardForm, SitesForm, auth_forms.UserChangeForm):
    groups = RolesField(
        Group.objects.order_by("pk"),
        label=_("Role"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    connections = forms.ChoiceField(
        label=_("If Active is turned off"),
        choices=[
            (END, _("End their connections and tokens for good")),
            (KEEP, _("Keep them, so that they work whenever this person is active")),
        ],
        initial=END,
        required=False,
        widget=forms.RadioSelect,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["sites"] = [
            each.location for each in self.instance.inventory_sites.select_related("location")
        ]
        if not self.instance.is_active:
            self.fields["connections"].label = _("If Active is turned on")
            self.fields["connections"].initial = None

    def clean(self) -> dict[str, Any]:
        values = super().clean()
        user = self.instance
        turned_off = [name for name in _ADMINISTRATOR_FLAGS if values.get(name) is False]
        if turned_off and are_last_administrators(user):
            self.add_error(turned_off[0], LAST_ADMINISTRATOR)
        # Tokens left from before, whether kept on purpose or not, never come back unasked.
        reactivates = values.get("is_active") and not user.is_active
        if reactivates and not values.get("connections") and list_connections(user):
            message = _("This person has connections or tokens from before. Choose one.")
            self.add_error("connections", message)
        return values


class SetPasswordForm(auth_forms.AdminPasswordChangeForm):
    def clean(self) -> Any:
        values = super().clean() or {}
        turned_off = "usable_password" in self.fields and not values["set_usable_password"]
        if turned_off and are_last_administrators(self.user):
            self.add_error("usable_password", LAST_ADMINISTRATOR)
        return values

    def save(self, commit: bool = True) -> Any:
        unlock(self.user)
        return super().save(commit)
