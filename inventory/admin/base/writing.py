"""What every page that writes shares: a permission, one effect however often it is sent, errors."""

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

# Not NFKC, which would also make 10² a 102.
_NARROW = str.maketrans("０１２３４５６７８９．＋－", "0123456789.+-")


class QuantityInput(forms.CharField):
    """Text, as a number box changes when scrolled over and refuses full-width digits."""

    widget = forms.TextInput({"inputmode": "decimal", "autocomplete": "off", "class": "number"})

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        return to_quantity(text.translate(_NARROW)) if text else None


class DayInput(forms.DateField):
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")


class OnceForm(forms.Form):
    token = forms.CharField(widget=forms.HiddenInput, initial=secrets.token_hex, max_length=64)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["token"].show_hidden_initial = False


def write_once(request: Any, operation: Callable[[], Any]) -> tuple[Any, bool]:
    """Run `operation`, unless this very form has been applied. Returns (result, replayed).

    The values are part of the key: a form changed after the Back button is new work.
    """
    sent = sorted(pair for pair in request.POST.lists() if pair[0] != "csrfmiddlewaretoken")
    key = hashlib.sha256(json.dumps([request.get_full_path(), sent]).encode()).hexdigest()
    return run_once(key, request.user, operation)


def outcome(url: str, message: str, warnings: Iterable[str] = ()) -> dict[str, Any]:
    return {"url": url, "message": message, "warnings": [str(warning) for warning in warnings]}


def show_problem(form: forms.BaseForm, problem: ledger.Problem, field: str = "") -> None:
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
        """Call the ledger, and return an `outcome`."""
        raise NotImplementedError

    def show(self, form: forms.Form, problem: ledger.Problem) -> None:
        show_problem(form, problem)

    def refused(self, form: forms.Form, error: ledger.LedgerError) -> HttpResponse:
        for problem in error.problems:
            self.show(form, problem)
        return self.form_invalid(form)

    def form_valid(self, form: forms.Form) -> HttpResponse:
        try:
            done, replayed = write_once(self.request, lambda: self.write(form))
        except ledger.LedgerError as error:
            return self.refused(form, error)
        if replayed:
            # The first answer may or may not have reached the browser.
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
