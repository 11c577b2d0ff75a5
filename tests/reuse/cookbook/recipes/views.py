from django.utils.html import format_html
from rest_framework import permissions, renderers, viewsets
from rest_framework.decorators import action
from rest_framework.response import Response

from .filters import RecipeFilter
from .models import Recipe
from .permissions import IsDraftOrReadOnly
from .serializers import RecipeSerializer, ScaleSerializer


class RecipeViewSet(viewsets.ModelViewSet):
    """The signed-in cook's own recipes."""

    serializer_class = RecipeSerializer
    permission_classes = [permissions.IsAuthenticated, IsDraftOrReadOnly]
    filterset_class = RecipeFilter
    search_fields = ["title", "ingredients__name"]
    ordering_fields = ["title", "minutes"]

    def get_queryset(self):
        return Recipe.objects.filter(owner=self.request.user)

    def perform_create(self, serializer):
        serializer.save(owner=self.request.user)

    @action(detail=True, methods=["post"])
    def publish(self, request, pk=None):
        """Publish a recipe. It cannot be changed afterwards."""
        recipe = self.get_object()
        recipe.published = True
        recipe.save()
        return Response({"status": "published"})

    @action(detail=True, methods=["post"], serializer_class=ScaleSerializer)
    def scale(self, request, pk=None):
        """Multiply the weight of every ingredient."""
        recipe = self.get_object()
        serializer = self.get_serializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        for ingredient in recipe.ingredients.all():
            ingredient.grams *= serializer.validated_data["factor"]
            ingredient.save()
        return Response(RecipeSerializer(recipe, context={"request": request}).data)

    @action(detail=True, renderer_classes=[renderers.StaticHTMLRenderer])
    def card(self, request, pk=None):
        """A recipe as a card to print."""
        return Response(format_html("<h1>{}</h1>", self.get_object().title))

    @action(detail=False)
    def quick(self, request):
        """Recipes that take at most 15 minutes."""
        page = self.paginate_queryset(self.get_queryset().filter(minutes__lte=15))
        return self.get_paginated_response(self.get_serializer(page, many=True).data)
