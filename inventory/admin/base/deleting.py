"""What has a history cannot be deleted, and the page says what to do instead."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.db.models import PROTECT, ForeignObjectRel
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _


class KeepsHistory(admin.ModelAdmin):
    """Django would load and list every protected row, and there can be a million."""

    instead_of_deleting: Any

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
                return [], {}, set(), [self.instead_of_deleting % {"name": name}]
        return super().get_deleted_objects(objs, request)


class UserAdmin(KeepsHistory, DjangoUserAdmin):
    instead_of_deleting = _("The history of what %(name)s did. Turn off “Active” instead.")
