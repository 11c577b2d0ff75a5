"""The change forms of items and locations, which the ledger saves instead of `Model.save()`."""

from typing import Any

from django import forms
from django.db import transaction
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from inventory import access, ledger
from inventory.admin.base.stale import StaleGuardForm, StaleGuardMixin
from inventory.admin.base.writing import (
    SubmitOnceForm,
    UnseenWarnings,
    add_ledger_error,
    admin_actor,
    write_once,
)


class LedgerModelForm(StaleGuardForm, SubmitOnceForm, forms.ModelForm):
    # The ledger's name for each form field that has a different one.
    ledger_names: dict[str, str] = {}
    # LedgerFormMixin sets these. `refusal` is the error from the first attempt to save.
    scope: access.Scope
    refusal: Exception | None = None

    def write(self, actor: ledger.Actor, create: bool) -> tuple[Model, list[str]]:
        """Call the ledger, and return the saved row and the warnings."""
        raise NotImplementedError

    def ledger_values(self) -> dict[str, Any]:
        return {
            self.ledger_names.get(name, name): self.cleaned_data[name] for name in self.changed_data
        }

    def clean(self) -> dict[str, Any]:
        values = super().clean()
        if isinstance(self.refusal, ledger.LedgerError):
            form_names = {theirs: ours for ours, theirs in self.ledger_names.items()}
            for problem in self.refusal.problems:
                add_ledger_error(self, problem, form_names.get(problem.field, ""))
        elif isinstance(self.refusal, UnseenWarnings):
            self.mark_warnings_seen(self.refusal.warnings)
            advice = _("Nothing has been saved yet. If this is right, save again.")
            self.add_error(None, forms.ValidationError([*self.refusal.warnings, advice]))
        return values


class LedgerFormMixin(StaleGuardMixin):
    """For a ModelAdmin whose form is a LedgerModelForm."""

    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except (ledger.LedgerError, UnseenWarnings) as refusal:
            # The save was rolled back. Run the view again to show the form with the error.
            request.ledger_refusal = refusal
            return super().changeform_view(request, *args, **kwargs)

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, *args, **kwargs)  # Django builds a new class here.
        form.scope = access.request_scope(request)
        form.refusal = getattr(request, "ledger_refusal", None)
        return form

    def save_model(self, request: HttpRequest, obj: Model, form: Any, change: bool) -> None:
        def save() -> int:
            row, warnings = form.write(admin_actor(request), create=not change)
            form.check_warnings_seen(warnings)
            return row.pk

        obj.pk, _replayed = write_once(request, save)
        obj._state.adding = False
        obj.refresh_from_db()

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        ledger.record_deletion(obj, admin_actor(request))
        super().delete_model(request, obj)

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        for row in queryset:
            self.delete_model(request, row)
