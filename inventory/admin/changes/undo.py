"""The pages that undo one change, or all that an app or token did since a time."""

from datetime import datetime, time
from functools import cached_property
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from inventory import ledger
from inventory.access import Scope
from inventory.admin.base.writing import LedgerView, SubmitOnceForm, success_result
from inventory.admin.changes.details import details_of, shown_edits, with_first_line
from inventory.admin.widgets.display import admin_url, local_time
from inventory.admin.widgets.fields import DayField
from inventory.ledger.undoing.edits import check_permissions
from inventory.models import Change

UNDO_CONNECTION = ("inventory.view_change", "inventory.add_change", "inventory.undo_any_change")
_REASONS_SHOWN = 10


def may_undo(user: Any, change: Change) -> bool:
    may_undo_any = user.has_perm("inventory.undo_any_change")
    return user.has_perm("inventory.add_change") and (may_undo_any or change.user_id == user.pk)


def offers_undo(user: Any, change: Change, details: dict[str, Any]) -> bool:
    """Whether to show the button. The ledger has the last word."""
    if change.undoes_id or hasattr(change, "undone_by") or not may_undo(user, change):
        return False
    try:
        check_permissions([shown.edit for shown in details["edits"]], user)
    except PermissionDenied:
        return False
    return bool(details["movements"] or details["edits"])


class UndoForm(SubmitOnceForm):
    reason = forms.CharField(label=_("Reason"), required=False, max_length=500)


class UndoView(LedgerView):
    permission = "inventory.add_change"
    form_class = UndoForm
    template_name = "admin/inventory/undo.html"

    @cached_property
    def change(self) -> Change:
        change = get_object_or_404(self.scope.changes(), pk=self.kwargs["pk"])
        if not may_undo(self.request.user, change):
            raise PermissionDenied(_("Only a manager can undo someone else’s change."))
        return change

    def write(self, form: forms.Form) -> dict[str, Any]:
        undone = ledger.undo(self.change.pk, self.actor, reason=form.cleaned_data["reason"])
        message = _("Change %(change)s is undone.") % {"change": self.change}
        url = admin_url(Change, undone.change.pk)
        return success_result(url, message, undone.warnings, undone.notes)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        title = _("Undo change %(change)s") % {"change": self.change}
        details = details_of(self.change, self.scope)
        return super().get_context_data(title=title, **details, **kwargs)


def connection_key(user_id: int, connection: str) -> str:
    return f"{user_id}:{connection}"


class ConnectionForm(forms.Form):
    connection = forms.ChoiceField(label=_("App or token"))
    day = DayField(label=_("Since"), initial=timezone.localdate)
    time = forms.TimeField(
        label=_("Time of day"), required=False, widget=forms.TimeInput({"type": "time"})
    )

    def __init__(self, data: Any, scope: Scope) -> None:
        super().__init__(data)
        words = _("%(user)s · %(client)s · last change %(time)s")
        self.choices = [
            (
                connection_key(row["user_id"], row["connection"]),
                words
                % {
                    "user": row["username"],
                    "client": row["client"] or _("unnamed"),
                    "time": local_time(row["last_at"]),
                },
            )
            for row in ledger.connections(scope)
        ]
        self.fields["connection"].choices = self.choices  # type: ignore[attr-defined]

    def arguments(self) -> tuple[str, str, datetime]:
        """The user's id, the connection and the time, for `ledger.undo_connection`."""
        user_id, _colon, connection = self.cleaned_data["connection"].partition(":")
        since = datetime.combine(self.cleaned_data["day"], self.cleaned_data["time"] or time.min)
        return user_id, connection, timezone.make_aware(since)


class UndoConnectionForm(UndoForm):
    # The ids of the changes that the preview listed, so that no later one is undone unseen.
    previewed = forms.RegexField(r"^[0-9 ]+\Z", widget=forms.HiddenInput)


class UndoConnectionView(LedgerView):
    """The address names the connection and the time. GET previews, and POST applies."""

    permission = "inventory.undo_any_change"
    form_class = UndoConnectionForm
    template_name = "admin/inventory/undo_connection.html"

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        if not request.user.has_perms(UNDO_CONNECTION):
            raise PermissionDenied
        return super().dispatch(request, *args, **kwargs)

    @cached_property
    def chooser(self) -> ConnectionForm:
        return ConnectionForm(self.request.GET or None, self.scope)

    @cached_property
    def preview(self) -> ledger.Reversal | None:
        if not self.chooser.is_valid():
            return None
        try:
            return ledger.undo_connection(*self.chooser.arguments(), self.actor, preview=True)
        except ledger.LedgerError as error:
            self.chooser.add_error(None, str(error))
            return None

    def get_initial(self) -> dict[str, Any]:
        if self.request.method == "POST" or not self.preview:
            return {}
        return {"previewed": " ".join(str(each.change.undoes_id) for each in self.preview.undone)}

    def form_valid(self, form: Any) -> Any:
        return super().form_valid(form) if self.chooser.is_valid() else self.form_invalid(form)

    def write(self, form: forms.Form) -> dict[str, Any]:
        only = set(map(int, form.cleaned_data["previewed"].split()))
        done = ledger.undo_connection(
            *self.chooser.arguments(), self.actor, only=only, reason=form.cleaned_data["reason"]
        )
        count = len(done.undone)
        message = ngettext("%(count)d change is undone.", "%(count)d changes are undone.", count)
        # The page is opened again, and so lists whatever is left.
        notes = [
            _("Change %(change)s could not be undone: %(reason)s") % vars(refused)
            for refused in done.refused[:_REASONS_SHOWN]
        ]
        return success_result(self.request.get_full_path(), message % {"count": count}, (), notes)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = {
            "title": _("Undo what an app or token did"),
            "chooser": self.chooser,
            "preview": self.preview,
        }
        return super().get_context_data(**context, **self._describe_preview(), **kwargs)

    def _describe_preview(self) -> dict[str, Any]:
        if not self.preview:
            return {}
        undone, refused = self.preview.undone, self.preview.refused
        ids = [each.change.undoes_id for each in undone] + [each.change.pk for each in refused]
        changes = with_first_line(Change.log.all(), self.scope).in_bulk(ids)
        return {
            "undone": [
                {
                    "change": changes[each.change.undoes_id],
                    "movements": each.movements,
                    "edits": shown_edits(self._visible(each.edits), self.scope),
                    "warnings": each.warnings,
                }
                for each in undone
            ],
            "left": [(changes[each.change.pk], each.reason) for each in refused],
            "worth": self.preview.worth.value if self.scope.sees_cost else None,
        }

    def _visible(self, edits: list[Any]) -> list[Any]:
        return [edit for edit in edits if self.scope.sees_cost or edit.field != "unit_cost"]


def undo_connection_url(change: Change) -> str:
    """The page that undoes this change and all that its connection did after it."""
    at = timezone.localtime(change.at)
    query = {
        "connection": connection_key(change.user_id or 0, change.connection),
        "day": f"{at:%Y-%m-%d}",
        "time": f"{at:%H:%M:%S}",
    }
    return reverse("admin:inventory_undo_connection", query=query)
