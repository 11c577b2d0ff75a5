"""Filters that several lists share."""

from typing import Any

import django_filters as filters
from django import forms
from django.contrib.auth import get_user_model
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.fields import BooleanField

from inventory import ledger
from inventory.access import request_scope
from inventory.api.common.fields import MAX_ID, MAX_NAME_LENGTH
from inventory.limits import DAY_VALIDATORS
from inventory.models import below, lookup_key
from inventory.reports.selection import end_of, start_of


@extend_schema_field(OpenApiTypes.STR)
class TextFilter(filters.CharFilter):
    """Compares the field with what `resolve` makes of the text."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, max_length=MAX_NAME_LENGTH, **kwargs)

    def resolve(self, text: str) -> Any:
        return text

    def filter(self, qs: Any, value: str) -> Any:
        return qs.filter(**{self.field_name: self.resolve(value)}) if value else qs


class KeyFilter(TextFilter):
    def resolve(self, text: str) -> Any:
        return lookup_key(text)


class ItemFilter(TextFilter):
    def resolve(self, text: str) -> Any:
        return ledger.find_item(text)


class LocationFilter(TextFilter):
    """The rows in a location, or in one below it."""

    parent: Any  # The filter set.

    def filter(self, qs: Any, value: str) -> Any:
        if not value:
            return qs
        scope = request_scope(self.parent.request)
        return qs.filter(below(ledger.find_location(value, scope=scope), self.field_name))


@extend_schema_field(OpenApiTypes.BOOL)
class FlagFilter(TextFilter):
    """True or false. django-filter's BooleanFilter would ignore a typo and list everything."""

    def resolve(self, text: str) -> Any:
        try:
            return BooleanField().to_internal_value(text)
        except ValidationError:
            raise ValidationError(
                {self.field_name.removeprefix("seen_"): ["Send true or false."]}
            ) from None


class UserFilter(TextFilter):
    def resolve(self, text: str) -> Any:
        return find_user(text)


def find_user(username: str) -> Any:
    users = get_user_model().objects
    user = (
        users.filter(username=username).first() or users.filter(username__iexact=username).first()
    )
    if user is None:
        raise NotFound({"user": ["Nobody has this username. Leave it out to see everyone."]})
    return user


@extend_schema_field(OpenApiTypes.INT)
class IdFilter(filters.Filter):
    field_class = forms.IntegerField

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=1, max_value=MAX_ID, **kwargs)


@extend_schema_field(OpenApiTypes.DATE)
class DayFilter(filters.DateFilter):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(
            *args,
            input_formats=["%Y-%m-%d"],
            validators=DAY_VALIDATORS,
            error_messages={"invalid": "Send a day as YYYY-MM-DD."},
            **kwargs,
        )


class BookingDayFilter(DayFilter):
    """Filters a time by a day: from the day's start (`gte`), or up to its end (`lt`)."""

    def filter(self, qs: Any, value: Any) -> Any:
        edge = start_of if self.lookup_expr == "gte" else end_of
        return super().filter(qs, value and edge(value))


class PeriodForm(forms.Form):
    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and since > until:
            self.add_error("since", "This is later than until. Swap them.")


class OneOfFilter(filters.ChoiceFilter):
    def __init__(self, values: list[str], **kwargs: Any) -> None:
        super().__init__(
            choices=[(value, value) for value in values],
            error_messages={"invalid_choice": f"Use one of: {', '.join(values)}."},
            **kwargs,
        )
