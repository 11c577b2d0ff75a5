"""drf-spectacular's inspector, corrected for views that were written without it in mind."""

import inspect
import re
from functools import cached_property
from typing import Any, get_type_hints

from django.core.exceptions import FieldDoesNotExist
from drf_spectacular.drainage import get_override
from drf_spectacular.extensions import OpenApiSerializerFieldExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import follow_field_source, get_class, get_view_model
from rest_framework import serializers

from mcp_endpoint.schema.json_schema import NOT_TEXT, TAKES_ONE
from mcp_endpoint.schema.routes import STANDARD_ACTIONS
from mcp_endpoint.schema.source import source_of

#: Marks a field whose schema describes its input only. Its output may be of any type.
UNKNOWN_OUTPUT = "x-unknown-output"
#: Marks a field that may give null, though it does not say `allow_null`.
NULLABLE_OUTPUT = "x-nullable-output"
#: Marks a file field. It takes an upload, and gives a URL.
UPLOAD = "x-upload"

# Text takes "" as a value, and a nested serializer is known to be no text by its type.
_UNMARKED = (serializers.CharField, serializers.BaseSerializer)
# The methods that DRF's own handlers call.
_SAVING_METHODS = {
    "create": ["perform_create", "get_serializer_context"],
    "update": ["perform_update", "get_serializer_context"],
    "partial_update": ["update", "perform_update", "get_serializer_context"],
    "destroy": ["perform_destroy"],
}
_READS_BODY = re.compile(r"\brequest\.(data|POST)\b")
_READS_QUERY = re.compile(r"\brequest\.(query_params|GET)\b")
_DELEGATES_TO_LIST = re.compile(r"\b(self|super\(\))\.list\(")
_PASSES_REQUEST_ON = re.compile(r"\.\w+\(\s*(request=)?(self\.)?request\s*[,)]")


class Inspector(AutoSchema):
    #: The serializer that the declaration names.
    arguments: Any = None

    def prepare(self, view: Any, method: str) -> None:
        self.view, self.method = view, method
        # drf-spectacular needs the model to describe filters. If get_queryset() needs a user, it
        # cannot find one, so take the model from the filter set or the serializer.
        if hasattr(view, "get_queryset") and get_view_model(view) is None:
            model = _model_of(getattr(view, "filterset_class", None)) or _model_of(
                self._get_serializer()
            )
            view.queryset = model._default_manager.none() if model else None

    def is_excluded(self) -> bool:
        return False

    def get_auth(self) -> list[Any]:
        return []

    def get_override_parameters(self) -> list[Any]:
        declared = [self.arguments] if self.arguments and self.method == "GET" else []
        return [*super().get_override_parameters(), *declared]

    def get_request_serializer(self) -> Any:
        if self.arguments:
            return self.arguments
        if self.serializer_is_guessed and self._source and not self._may_read_body:
            return None
        return super().get_request_serializer()

    def get_response_serializers(self) -> Any:
        # The serializer of a writing `@action` describes its input, and seldom its response.
        unknown = self._is_undescribed_action and self.method != "GET"
        return None if unknown or self.serializer_is_guessed else super().get_response_serializers()

    @cached_property
    def serializer_is_guessed(self) -> bool:
        """An `@action` that names no serializer is given the viewset's, which it may not use."""
        if not self._is_undescribed_action or "serializer_class" in self._options:
            return False
        viewset: Any = self.view
        own, action = self._get_serializer(), viewset.action
        viewset.action = "retrieve"
        usual = self._get_serializer()
        viewset.action = action
        return get_class(own) is get_class(usual)

    def reads_undescribed_input(self, *, has_body: bool, has_query: bool) -> bool:
        """Whether the handler reads input that nothing describes."""
        if self.arguments or self._is_described:
            return False
        if self.method == "GET":
            return not has_query and bool(_READS_QUERY.search(self._source))
        return (self.serializer_is_guessed or not has_body) and bool(
            _READS_BODY.search(self._source)
        )

    @property
    def _may_read_body(self) -> bool:
        return bool(_READS_BODY.search(self._source) or _PASSES_REQUEST_ON.search(self._source))

    @property
    def _handler(self) -> Any:
        return getattr(self.view, getattr(self.view, "action", None) or self.method.lower())

    @property
    def _options(self) -> dict[str, Any]:
        """What `@action` and `@extend_schema` were given."""
        return getattr(self._handler, "kwargs", {})

    @cached_property
    def _source(self) -> str:
        handler = self._handler
        # `@api_view` keeps the function in its handler's closure.
        handler = inspect.getclosurevars(handler).nonlocals.get("func", handler)
        try:
            return inspect.getsource(handler)
        except OSError:  # Deployed as bytecode.
            return ""

    @property
    def _is_described(self) -> bool:
        """Whether the handler has `@extend_schema`, which is then trusted as it is."""
        # It has no effect unless the project's DEFAULT_SCHEMA_CLASS is drf-spectacular's.
        return issubclass(get_class(self._options.get("schema")), AutoSchema)

    @property
    def _is_undescribed_action(self) -> bool:
        action = getattr(self.view, "action", None)
        return action is not None and action not in STANDARD_ACTIONS and not self._is_described

    def _is_list_view(self, serializer: Any = None) -> bool:
        pages = self._is_undescribed_action and "paginate_queryset(" in self._source
        return pages or self._delegates_to_list or super()._is_list_view(serializer)

    @property
    def _delegates_to_list(self) -> bool:
        return self.method == "GET" and bool(_DELEGATES_TO_LIST.search(self._source))

    @cached_property
    def project_source(self) -> str:
        """The project's own code that runs for this request, as far as it is in the view."""
        view: Any = self.view
        methods = [getattr(view, "action", None) or self.method.lower()]
        if self.method == "GET" and self._is_list_view():
            methods += ["list", "get_queryset", "filter_queryset", "get_serializer_context"]
        else:
            methods += _SAVING_METHODS.get(methods[0], [])
        backends = self.get_filter_backends() if "filter_queryset" in methods else []
        sources = [source_of(each, ["filter_queryset"]) for each in backends]
        return "\n".join([source_of(type(view), methods), *sources])

    def get_filter_backends(self) -> list[Any]:
        filters = self._delegates_to_list or "filter_queryset(" in self._source
        if self._is_undescribed_action and not filters:
            return []
        return super().get_filter_backends()

    def _map_response_type_hint(self, method: Any) -> Any:
        # The default guess is "string", which would make clients reject any other value.
        hinted = get_override(method, "field") or get_type_hints(method).get("return")
        return super()._map_response_type_hint(method) if hinted else {}

    def _map_serializer_field(
        self, field: Any, direction: Any, bypass_extensions: bool = False
    ) -> Any:
        schema = super()._map_serializer_field(field, direction, bypass_extensions)
        if schema is None:
            return None
        if isinstance(field, serializers.Field) and not isinstance(field, _UNMARKED):
            schema = {**schema, NOT_TEXT: True}
        if getattr(field, "mcp_takes_one", False):
            schema = {**schema, TAKES_ONE: True}
        if _takes_upload(field):
            schema = {**schema, UPLOAD: True}
        if _may_be_null(field):
            schema = {**schema, NULLABLE_OUTPUT: True}
        if not self._is_described and _has_unknown_output(field):
            schema = {**schema, UNKNOWN_OUTPUT: True}
        return schema


def _model_of(source: Any) -> Any:
    return getattr(getattr(source, "Meta", None), "model", None)


def _takes_upload(field: Any) -> bool:
    """A file field that parses its input by itself is left alone: it may take base64 text."""
    standard = (serializers.FileField.to_internal_value, serializers.ImageField.to_internal_value)
    return type(field).to_internal_value in standard


def _may_be_null(field: Any) -> bool:
    """DRF gives null whenever the model's attribute is None, whatever the field declares."""
    if isinstance(field, serializers.FileField):
        return True  # An empty one gives null, which drf-spectacular 0.28 does not say.
    model = _model_of(field.parent)
    if not model or field.source == "*" or not field.source_attrs:
        return False
    try:
        source = model._meta.get_field(field.source)
    except FieldDoesNotExist:
        return True  # A property, or a path through relations.
    return source.null and not (source.one_to_many or source.many_to_many)


def _has_unknown_output(field: Any) -> bool:
    if isinstance(field.parent, serializers.Serializer) and _overrides_to_representation(
        field.parent
    ):
        return True
    if get_override(field, "field") or OpenApiSerializerFieldExtension.get_match(field):
        return False
    if isinstance(field, serializers.ReadOnlyField):
        model = _model_of(field.parent)
        return not model or follow_field_source(model, field.source_attrs, default=...) is ...
    return not isinstance(field, serializers.BaseSerializer) and _overrides_to_representation(field)


def _overrides_to_representation(field: Any) -> bool:
    owner = next(each for each in type(field).__mro__ if "to_representation" in vars(each))
    return owner.__module__.partition(".")[0] != "rest_framework"
