"""The import and export pages."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.admin import AdminSite
from django.contrib.auth.decorators import permission_required
from django.db import OperationalError
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.translation import gettext as _

from inventory.access import request_scope
from inventory.models import Change
from inventory.spreadsheets import files
from inventory.spreadsheets.models import Upload
from inventory.spreadsheets.running import busy_reason
from inventory.spreadsheets.uploads import steps
from inventory.spreadsheets.uploads.forms import ExportForm, OptionsForm, UploadForm
from inventory.spreadsheets.uploads.run import may_see_outcome

_IMPORT = ["inventory.import_inventory"]
_EXPORT = ["inventory.view_item", "inventory.view_balance"]


def urls(site: AdminSite) -> list[URLPattern]:
    def page(route: str, view: Callable[..., Any], name: str, needs: list[str]) -> URLPattern:
        guarded = permission_required(needs, raise_exception=True)(partial(view, site))
        return path(route, site.admin_view(guarded), name=name)

    return [
        page("import/", _choose_file, "inventory_import", _IMPORT),
        page("import/<uuid:pk>/", _upload, "inventory_upload", _IMPORT),
        page("import/<uuid:pk>/problems/", _all_problems, "inventory_upload_problems", _IMPORT),
        page("export/", _export, "inventory_export", _EXPORT),
    ]


def _render(site: AdminSite, request: HttpRequest, name: str, **context: Any) -> HttpResponse:
    return TemplateResponse(
        request, f"spreadsheets/{name}.html", site.each_context(request) | context
    )


def _choose_file(site: AdminSite, request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        file = form.cleaned_data["file"]
        upload = steps.start(request.user, file.name, file.read(), form.options())
        return redirect("admin:inventory_upload", upload.pk)
    return _render(
        site,
        request,
        "choose_file",
        title=_("Import a spreadsheet"),
        form=form,
        max_rows=f"{files.MAX_ROWS:,}",
        max_mb=files.MAX_FILE_MB,
        recent=steps.uploads_of(request.user).defer("outcome")[:10],
    )


def _upload(site: AdminSite, request: HttpRequest, pk: UUID) -> HttpResponse:
    upload = get_object_or_404(steps.uploads_of(request.user), pk=pk)
    columns = upload.outcome.get("report", upload.outcome).get("all_columns", ())
    options = files.Options.from_json(upload.options)
    initial = asdict(options) | {"map": "\n".join(options.map)}
    form = OptionsForm(initial=initial, columns=columns)
    if request.method == "POST":
        if "approval" in request.POST:
            # The second of a double click finds it no longer previewed, and only shows the result.
            is_open = upload.status == Upload.Status.PREVIEWED
            if is_open and not steps.confirm(upload, request.POST["approval"]):
                messages.warning(request, _("Nothing was imported: this preview is a newer one."))
            return redirect(request.path)
        form = OptionsForm(request.POST, columns=columns)
        if form.is_valid():
            steps.check_again(upload, form.options())
            return redirect(request.path)

    context = {"title": _("Import of %s") % upload.name, "upload": upload, "form": form}
    if upload.running:
        # Beat does this too, but it may be down with the worker. The next refresh shows the result.
        with suppress(OperationalError):
            steps.revive(upload)
        return _render(site, request, "running", beat=steps.last_heartbeat(upload), **context)
    if not may_see_outcome(upload, request.user):
        return _render(site, request, "withheld", **context)
    if upload.status == Upload.Status.REFUSED:
        problems = [
            problem | {"field": form[problem["option"]] if problem["option"] else None}
            for problem in upload.outcome["problems"]
        ]
        about_columns = any(problem["option"] == "map" for problem in problems)
        return _render(site, request, "refused", problems=problems, pick=about_columns, **context)
    report = files.Report(**upload.outcome["report"])
    undos = Change.log.filter(undoes=report.change_id).select_related("user")
    undo = undos.first() if report.change_id else None
    pick = report.lacks_quantities
    return _render(site, request, "report", report=report, undo=undo, pick=pick, **context)


def _all_problems(site: AdminSite, request: HttpRequest, pk: UUID) -> HttpResponse:
    upload = get_object_or_404(steps.uploads_of(request.user), pk=pk)
    if not may_see_outcome(upload, request.user):
        return redirect("admin:inventory_upload", pk)
    headers = {"Content-Disposition": 'attachment; filename="problems.txt"'}
    return HttpResponse(upload.all_problems, "text/plain; charset=utf-8", headers=headers)


def _export(site: AdminSite, request: HttpRequest) -> HttpResponseBase:
    form = ExportForm(request.GET or None, scope=request_scope(request))
    if form.is_valid():
        with ExitStack() as stack:
            file = stack.enter_context(tempfile.TemporaryFile())
            try:
                files.write_export(file, user=request.user, **form.cleaned_data)
            except files.Refused as refusal:
                form.add_error(None, str(refusal))
            except OperationalError:
                form.add_error(None, busy_reason() or _("The database is busy. Try again soon."))
            else:
                stack.pop_all()  # The response closes the file.
                file.seek(0)
                name = f"inventory-{timezone.localtime():%Y%m%d-%H%M}.{form.cleaned_data['format']}"
                return FileResponse(file, as_attachment=True, filename=name)
    return _render(site, request, "export", title=_("Export a spreadsheet"), form=form)
