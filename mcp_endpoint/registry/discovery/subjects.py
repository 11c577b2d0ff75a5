"""What a view's classes say about its subject, for search.

It reads the classes alone, since deriving every schema would take seconds in a large API.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mcp_endpoint.dispatch.operation import Operation
from mcp_endpoint.registry.discovery.naming import class_words, model_of, view_text
from mcp_endpoint.registry.discovery.words import split_words

_MAX_CHOICES = 30
_DATE_FIELDS = {"DateField", "DateTimeField"}


@dataclass(eq=False)
class Subject:
    #: The words of the view's class, of its model's class and of the model's verbose name.
    names: list[list[str]]
    description: list[str]
    #: The words of its fields' names and labels, and of the models that they lead to.
    fields: list[str] = field(default_factory=list)
    #: The words of its fields' help texts and choices.
    field_texts: list[str] = field(default_factory=list)
    #: Whether its rows have a date that users give, as a diary's have.
    has_date: bool = False
    #: From 0 to 1. Most requests are about a product's few main subjects.
    prominence: float = 0.0


def describe_subjects(operations: Sequence[Operation]) -> dict[type, Subject]:
    """A main subject has many operations, or dated rows, or other models that point to it."""
    sizes = Counter(operation.view for operation in operations)
    subjects = {view: _describe(view) for view in sizes}
    links = {(model_of(view), each.related_model) for view in sizes for each in _fields(view)}
    references = Counter(target for source, target in links if target not in (None, source))
    written = {operation.view for operation in operations if operation.method != "GET"}
    for view, subject in subjects.items():
        pointing = references[model_of(view)] if view in written else 0
        subject.prominence = math.log1p(pointing) + math.log1p(sizes[view]) + 2 * subject.has_date
    highest = max((subject.prominence for subject in subjects.values()), default=1)
    for subject in subjects.values():
        subject.prominence = (subject.prominence / highest) ** 2
    return subjects


def _describe(view: Any) -> Subject:
    subject = Subject([class_words(view)], split_words(view_text(view)))
    declared = getattr(getattr(view, "serializer_class", None), "_declared_fields", {})
    labels = [*declared, *_listed(view), *(each.label or "" for each in declared.values())]
    texts = [each.help_text or "" for each in declared.values()]
    if model := model_of(view):
        subject.names += [split_words(model.__name__), _words([model._meta.verbose_name])]
        subject.description += split_words(model._meta.app_label)
        # Django gives a model without a docstring one that lists its fields.
        if not (model.__doc__ or "").startswith(f"{model.__name__}("):
            labels.append(model.__doc__ or "")
    for each in _fields(view):
        labels += [each.name, each.verbose_name]
        if hasattr(each.related_model, "_meta"):
            labels.append(each.related_model._meta.verbose_name)
        texts.append(each.help_text)
        # Choices that come from a function may query the database.
        if isinstance(each.choices, list) and len(each.choices) < _MAX_CHOICES:
            texts += [label for _, label in each.flatchoices]
        if each.get_internal_type() in _DATE_FIELDS and each.editable and not each.null:
            subject.has_date = True
    subject.fields, subject.field_texts = _words(labels), _words(texts)
    return subject


def _listed(view: Any) -> Sequence[str]:
    meta = getattr(getattr(view, "serializer_class", None), "Meta", None)
    listed = getattr(meta, "fields", None)
    return listed if isinstance(listed, list | tuple) else ()


def _fields(view: Any) -> list[Any]:
    """The model's fields that the API shows. A hidden owner or tenant says nothing of a subject."""
    model, listed = model_of(view), _listed(view)
    fields = [*model._meta.fields, *model._meta.many_to_many] if model else []
    return [each for each in fields if each.name in listed or not listed]


def _words(texts: list[Any]) -> list[str]:
    return split_words(" ".join(map(str, texts)))
