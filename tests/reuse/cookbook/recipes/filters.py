from django_filters import rest_framework as filters

from .models import Course, Recipe


class RecipeFilter(filters.FilterSet):
    course = filters.MultipleChoiceFilter(choices=Course.choices)
    max_minutes = filters.NumberFilter("minutes", "lte")
    last_cooked = filters.DateFromToRangeFilter()

    class Meta:
        model = Recipe
        fields = ["vegetarian"]
