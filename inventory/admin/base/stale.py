"""Stops a form that has been open for a while from overwriting a colleague's edit."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _

from inventory.models import format_quantity


def _as_text(value: Any) -> str:
    """A field's value as text that is the same after the browser has sent it back."""
    if isinstance(value, list | tuple | QuerySet):
        return "\n".join(sorted(map(_as_text, value)))
    if isinstance(value, Model):
        return str(value.pk)
    if isinstance(value, Decimal):
        return format_quantity(value)
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="seconds")
    return "" if value is None else "\n".join(str(value).strip().splitlines())


def _for_people(value: Any) -> str:
    if isinstance(value, bool):
        return _("on") if value else _("off")
    if isinstance(value, list | tuple | QuerySet):
        return ", ".join(map(_for_people, value))
    return str(value) if isinstance(value, Model) else _as_text(value)


class StaleGuardForm(forms.Form):
    """Compares each field three ways: as the page showed it, as it was sent, and as it is stored.

    A field that the user left alone keeps the stored value. If both the user and someone else
    changed it, the form is refused once, with the other value. The form's `initial` (or its
    `instance`) must hold the stored values, read under a lock in the transaction that saves.
    """

    opened = forms.JSONField(widget=forms.HiddenInput, required=False)

    def _guarded_fields(self) -> list[str]:
        # A disabled field cannot be edited, and may hold a password hash.
        return [
            name
            for name, field in self.fields.items()
            if name in self.initial and not field.disabled and not field.widget.is_hidden
        ]

    def _stored_texts(self) -> dict[str, str]:
        return {name: _as_text(self.initial[name]) for name in self._guarded_fields()}

    def _stored_value(self, name: str) -> Any:
        if isinstance(self.fields[name], forms.ModelChoiceField):
            # The initial value of a foreign key is only its id.
            value = self.initial[name]
            return getattr(self.instance, name) if isinstance(value, int) else value  # type: ignore[attr-defined]
        return self.initial[name]

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        if field_name == "opened":
            return self._stored_texts()
        return super().get_initial_for_field(field, field_name)

    def clean_opened(self) -> dict[str, str]:
        opened = self.cleaned_data["opened"] or {}
        if not isinstance(opened, dict):
            raise ValidationError(_("Reload the page, and try again."))
        return opened

    def clean(self) -> dict[str, Any]:
        values, opened = self.cleaned_data, self.cleaned_data.get("opened", {})
        conflicts = {}
        for name, stored in self._stored_texts().items():
            if name not in values or opened.get(name, stored) == stored:
                continue
            sent = _as_text(values[name])
            if sent == opened[name]:
                values[name] = self._stored_value(name)
            elif sent != stored:
                conflicts[name] = stored
        if conflicts:
            self._refuse_once(opened, conflicts)
        return super().clean() or values

    def _refuse_once(self, opened: dict[str, str], conflicts: dict[str, str]) -> None:
        message = _("Someone changed this to “%(value)s” meanwhile. Save again to replace that.")
        for name in conflicts:
            self.add_error(name, message % {"value": _for_people(self._stored_value(name))})
        self.data = self.data.copy()  # type: ignore[attr-defined]
        self.data["opened"] = self.fields["opened"].prepare_value(opened | conflicts)

    @property
    def changed_data(self) -> list[str]:
        """The fields that this user changed. Read it after validation."""
        return [
            name
            for name, value in self.cleaned_data.items()
            if name in self.fields
            and not self.fields[name].disabled
            and not self.fields[name].widget.is_hidden
            and _as_text(value) != _as_text(self.initial.get(name))
        ]


class StaleGuardMixin(admin.ModelAdmin):
    """For a ModelAdmin whose form is a StaleGuardForm: locks the row, and renders `opened`."""

    def lock_row(self, row: Model) -> None:
        self.model._base_manager.select_for_update().filter(pk=row.pk).first()

    def get_object(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        row = super().get_object(request, *args, **kwargs)
        if row is None or "opened" not in request.POST:
            return row
        self.lock_row(row)
        return super().get_object(request, *args, **kwargs)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [name for name in super().get_fields(request, obj) if name != "opened"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.with_stale_guard(request, obj, super().get_fieldsets(request, obj))

    def with_stale_guard(self, request: HttpRequest, obj: Any, fieldsets: Any) -> Any:
        if obj is None or not self.has_change_permission(request, obj):
            return fieldsets
        return [*fieldsets, (None, {"fields": ["opened"], "classes": ["hidden"]})]
