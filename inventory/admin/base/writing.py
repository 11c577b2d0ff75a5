"""The base of pages that write: checks a permission, applies a form once, and shows errors."""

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

from inventory import ledger
from inventory.ledger.storage.once import run_once
from inventory.models import Via, to_quantity

# Converts full-width digits. NFKC is not used, because it would also turn 10² into 102.
_ASCII_DIGITS = str.maketrans("０１２３４５６７８９．＋－", "0123456789.+-")


class QuantityFormField(forms.CharField):
    """A text box, because a number box changes on scrolling and refuses full-width digits."""

    widget = forms.TextInput({"inputmode": "decimal", "autocomplete": "off", "class": "number"})

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        return to_quantity(text.translate(_ASCII_DIGITS)) if text else None


class DayField(forms.DateField):
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")


class SubmitOnceForm(forms.Form):
    token = forms.CharField(widget=forms.HiddenInput, initial=secrets.token_hex, max_length=64)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["token"].show_hidden_initial = False


def write_once(request: Any, operation: Callable[[], Any]) -> tuple[Any, bool]:
    """Run `operation`, unless this submission was already applied. Returns (result, replayed).

    The values are part of the key, so a form that is edited after Back counts as a new one.
    """
    sent = sorted(pair for pair in request.POST.lists() if pair[0] != "csrfmiddlewaretoken")
    key = hashlib.sha256(json.dumps([request.get_full_path(), sent]).encode()).hexdigest()
    return run_once(key, request.user, operation)


def success_result(url: str, message: str, warnings: Iterable[str] = ()) -> dict[str, Any]:
    return {"url": url, "message": message, "warnings": [str(warning) for warning in warnings]}


def add_ledger_error(form: forms.BaseForm, problem: ledger.Problem, field: str = "") -> None:
    field = field or problem.field or ""
    form.add_error(field if field in form.fields else None, problem.message)


class LedgerView(FormView):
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
        return ledger.Actor(self.request.user, via=Via.ADMIN)

    def write(self, form: forms.Form) -> dict[str, Any]:
        """Call the ledger, and return a `success_result`."""
        raise NotImplementedError

    def add_problem(self, form: forms.Form, problem: ledger.Problem) -> None:
        add_ledger_error(form, problem)

    def form_refused(self, form: forms.Form, error: ledger.LedgerError) -> HttpResponse:
        for problem in error.problems:
            self.add_problem(form, problem)
        return self.form_invalid(form)

    def form_valid(self, form: forms.Form) -> HttpResponse:
        try:
            done, replayed = write_once(self.request, lambda: self.write(form))
        except ledger.LedgerError as error:
            return self.form_refused(form, error)
        if replayed:
            # Drop the first submission's messages, in case the browser has not shown them.
            list(messages.get_messages(self.request))
            messages.info(self.request, _("This form was sent twice, and applied only once."))
        messages.success(self.request, done["message"])
        for warning in done["warnings"]:
            messages.warning(self.request, warning)
        return redirect(done["url"])

    def form_invalid(self, form: forms.Form) -> HttpResponse:
        return self.render_to_response(self.get_context_data(form=form, refused=True))

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return admin.site.each_context(self.request) | super().get_context_data(**kwargs)
