from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _

from inventory.admin.base.deleting import ProtectHistoryMixin
from inventory.admin.base.stale import StaleGuardMixin
from inventory.admin.users import views
from inventory.admin.users.forms import KEEP, AddUserForm, ChangeUserForm, SetPasswordForm
from inventory.admin.users.removal import LAST_ADMINISTRATOR, are_last_administrators, end_sessions
from inventory.admin.users.roles import role_of
from inventory.admin.widgets.display import flag
from mcp_endpoint.oauth.connections import count_connections, disconnect_all, list_connections
from mcp_endpoint.oauth.locks import locked_users, unlock

admin.site.unregister(User)


@admin.register(User)
class UserAdmin(StaleGuardMixin, ProtectHistoryMixin, DjangoUserAdmin):
    form, add_form, change_password_form = ChangeUserForm, AddUserForm, SetPasswordForm
    list_display = ("username", "name", "role", "status", "site_codes", "connection_count")
    list_filter = ("is_active", "groups", "is_staff", "is_superuser")
    readonly_fields = ("last_login", "date_joined")
    filter_horizontal = ("user_permissions",)
    protected_message = _("The history of what %(name)s did. Use “Remove access” instead.")
    fieldsets = (
        (
            _("Access"),
            {"fields": ["groups", "sites", "is_active", "connections", "is_staff", "is_superuser"]},
        ),
        (_("Account"), {"fields": ["username", "password", "first_name", "last_name", "email"]}),
        (
            _("More"),
            {"fields": ["user_permissions", "last_login", "date_joined"], "classes": ["collapse"]},
        ),
    )
    add_fieldsets = (
        *DjangoUserAdmin.add_fieldsets,
        (_("Access"), {"fields": ["role", "sites", "is_staff"]}),
    )

    class Media:
        css = {"all": ["inventory/users.css"]}

    @admin.display(description=_("Name"), ordering="last_name")
    def name(self, user: User) -> str:
        return user.get_full_name()

    @admin.display(description=_("Role"))
    def role(self, user: User) -> str:
        return role_of(user)

    @admin.display(description=_("Status"), ordering="is_active")
    def status(self, user: Any) -> Any:
        if not user.is_active:
            return flag(_("No access"))
        if user.is_locked:
            return flag(_("Locked"))
        return _("Active") if user.is_staff else _("Apps and tokens only")

    @admin.display(description=_("Sites"))
    def site_codes(self, user: Any) -> Any:
        return ", ".join(each.location.code for each in user.inventory_sites.all()) or _("All")

    @admin.display(description=_("Connections"))
    def connection_count(self, user: Any) -> int:
        return user.connection_count

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("groups", "inventory_sites__location")

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        users = list(changelist.result_list)
        locked, counts = locked_users(users), count_connections(users)
        for user in users:
            user.is_locked, user.connection_count = user in locked, counts[user.pk]
        return changelist

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        fieldsets = super().get_fieldsets(request, obj)
        if obj is None:
            return fieldsets
        # Django can show only a model's fields read-only. The summary above has the sites.
        if not self.has_change_permission(request, obj):
            left_out = {"sites", "connections"}
        else:
            left_out = set() if list_connections(obj) else {"connections"}
        return [
            (title, options | {"fields": [f for f in options["fields"] if f not in left_out]})
            for title, options in fieldsets
        ]

    def lock_row(self, row: Any) -> None:
        # The administrators' rows first, in the order that every other writer takes them.
        are_last_administrators(row)
        super().lock_row(row)

    def render_change_form(self, request: HttpRequest, context: Any, **kwargs: Any) -> HttpResponse:  # type: ignore[override]
        if kwargs["obj"]:
            # A form that was refused has put its unsaved values on `obj`.
            person = self.get_queryset(request).get(pk=kwargs["obj"].pk)
            person.is_locked = bool(locked_users([person]))
            context |= {
                "title": person.get_full_name() or person.get_username(),
                "subtitle": None,
                "person": person,
                "role": role_of(person),
                "status": self.status(person),
                "sites": self.site_codes(person),
                "connections": list_connections(person),
            }
        return super().render_change_form(request, context, **kwargs)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        user = form.instance
        form.save_sites(user)
        if not change:
            user.groups.add(form.cleaned_data["role"])
        elif "is_active" in form.changed_data:
            self._end_old_access(request, user, keep=form.cleaned_data["connections"] == KEEP)

    def _end_old_access(self, request: HttpRequest, user: User, keep: bool) -> None:
        end_sessions(user)
        unlock(user)
        if keep:
            return
        if list_connections(user):
            messages.info(request, _("All connections and tokens were ended."))
        disconnect_all(user)

    def construct_change_message(self, request: HttpRequest, form: Any, *args: Any) -> Any:
        # The choice about connections is no field of the user, so it is not logged as changed.
        form.cleaned_data.pop("connections", None)
        return super().construct_change_message(request, form, *args)

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        response = super().response_change(request, obj)
        if obj.is_active and not obj.is_staff and list_connections(obj):
            # Their page says that the connections still work, and offers to end them.
            return redirect("admin:auth_user_change", obj.pk)
        return response

    def user_change_password(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        # The form locks rows, and Django runs this view outside a transaction.
        with transaction.atomic():
            return super().user_change_password(request, *args, **kwargs)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        with transaction.atomic():
            if are_last_administrators(*objs):
                return [], {}, set(), [LAST_ADMINISTRATOR]
        return super().get_deleted_objects(objs, request)

    def get_urls(self) -> list[URLPattern]:
        actions = [
            ("remove-access/", views.RemoveAccessView, "remove_access"),
            ("unlock/", views.UnlockView, "unlock"),
            ("disconnect/", views.DisconnectAllView, "disconnect_all"),
            ("disconnect/<int:client>/", views.DisconnectView, "disconnect"),
        ]
        wrap = self.admin_site.admin_view
        return [
            path(f"<int:pk>/{route}", wrap(view.as_view()), name=f"auth_user_{name}")
            for route, view, name in actions
        ] + super().get_urls()
