"""Refuses to delete a row that has a history, and says what to do instead."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.db.models import PROTECT, ForeignObjectRel
from django.http import HttpRequest


class ProtectHistoryMixin(admin.ModelAdmin):
    """Looks for one protected row. Django would load and list them all, perhaps a million."""

    protected_message: Any

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        history = [
            relation
            for relation in self.opts.get_fields(include_hidden=True)
            if isinstance(relation, ForeignObjectRel)
            and (relation.on_delete is PROTECT or relation.related_model is LogEntry)
        ]
        for relation in history:
            rows = relation.related_model._base_manager.filter(
                **{f"{relation.field.name}__in": objs}
            )
            for row in rows[:1]:
                name = getattr(row, relation.field.name)
                return [], {}, set(), [self.protected_message % {"name": name}]
        return super().get_deleted_objects(objs, request)
