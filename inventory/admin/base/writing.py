"""The base of pages that write: checks a permission, warns first, and applies a form once."""

import hashlib
import json
import secrets
from collections.abc import Callable, Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.generic import FormView

from inventory import access, ledger
from inventory.ledger.storage.once import run_once
from inventory.models import Via


class UnseenWarnings(Exception):
    """Rolls a write back, because the user has not been shown all of these warnings yet."""

    def __init__(self, warnings: list[str]) -> None:
        self.warnings = warnings


def _digests(warnings: list[str]) -> set[str]:
    return {hashlib.sha256(warning.encode()).hexdigest()[:16] for warning in warnings}


class SubmitOnceForm(forms.Form):
    token = forms.CharField(widget=forms.HiddenInput, initial=secrets.token_hex, max_length=64)
    # A digest of each warning that the page has shown.
    warnings_seen = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["token"].show_hidden_initial = False

    def check_warnings_seen(self, warnings: list[str]) -> None:
        if _digests(warnings) - set(self.cleaned_data["warnings_seen"].split()):
            raise UnseenWarnings(warnings)

    def mark_warnings_seen(self, warnings: list[str]) -> None:
        """Call this before rendering the form with these warnings."""
        self.data = self.data.copy()  # type: ignore[attr-defined]
        self.data["warnings_seen"] = " ".join(sorted(_digests(warnings)))


def write_once(request: Any, operation: Callable[[], Any]) -> tuple[Any, bool]:
    """Run `operation`, unless this submission was already applied. Returns (result, replayed).

    The values are part of the key, so a form that is edited after Back counts as a new one.
    """
    ignored = ("csrfmiddlewaretoken", "warnings_seen")
    sent = sorted(pair for pair in request.POST.lists() if pair[0] not in ignored)
    key = hashlib.sha256(json.dumps([request.get_full_path(), sent]).encode()).hexdigest()
    return run_once(key, request.user, operation)


def admin_actor(request: Any) -> ledger.Actor:
    return ledger.Actor(request.user, via=Via.ADMIN)


def success_result(
    url: str, message: str, warnings: Iterable[str] = (), notes: Iterable[str] = ()
) -> dict[str, Any]:
    """Warnings stop the first submission. Notes are only shown after saving."""
    return {
        "url": url,
        "message": message,
        "warnings": [str(warning) for warning in warnings],
        "notes": [str(note) for note in notes],
    }


def add_ledger_error(form: forms.BaseForm, problem: ledger.Problem, field: str = "") -> None:
    field = field or problem.field or ""
    form.add_error(field if field in form.fields else None, problem.message)


class LedgerView(FormView):
    """Its form must be a SubmitOnceForm."""

    permission: str
    template_name = "admin/inventory/write.html"
    request: Any

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not request.user.has_perm(self.permission):
            raise PermissionDenied
        request.current_app = admin.site.name
        return super().dispatch(request, *args, **kwargs)

    @property
    def actor(self) -> ledger.Actor:
        return admin_actor(self.request)

    @property
    def scope(self) -> access.Scope:
        return access.request_scope(self.request)

    def write(self, form: Any) -> dict[str, Any]:
        """Call the ledger, and return a `success_result`."""
        raise NotImplementedError

    def add_problem(self, form: forms.Form, problem: ledger.Problem) -> None:
        add_ledger_error(form, problem)

    def form_valid(self, form: Any) -> HttpResponse:
        def write_unless_warned() -> dict[str, Any]:
            result = self.write(form)
            form.check_warnings_seen(result["warnings"])
            return result

        try:
            result, replayed = write_once(self.request, write_unless_warned)
        except ledger.LedgerError as error:
            return self.form_refused(form, error)
        except UnseenWarnings as unseen:
            return self.form_warned(form, unseen.warnings)
        if replayed:
            # Drop the first submission's messages, in case the browser has not shown them.
            list(messages.get_messages(self.request))
            messages.info(self.request, _("This form was sent twice, and applied only once."))
        messages.success(self.request, result["message"])
        # A result that was stored by the released version has no notes.
        for note in result.get("notes", ()):
            messages.info(self.request, note)
        return self.form_saved(result["url"])

    def form_saved(self, url: str) -> HttpResponse:
        return redirect(url)

    def form_warned(self, form: Any, warnings: list[str]) -> HttpResponse:
        form.mark_warnings_seen(warnings)
        return self.render_to_response(self.get_context_data(form=form, warnings=warnings))

    def form_refused(self, form: forms.Form, error: ledger.LedgerError) -> HttpResponse:
        for problem in error.problems:
            self.add_problem(form, problem)
        return self.form_invalid(form)

    def form_invalid(self, form: forms.Form) -> HttpResponse:
        return self.render_to_response(self.get_context_data(form=form, refused=True))

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return admin.site.each_context(self.request) | super().get_context_data(**kwargs)
