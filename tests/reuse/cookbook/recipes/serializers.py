from rest_framework import serializers

from .models import Ingredient, Recipe


class IngredientSerializer(serializers.ModelSerializer):
    class Meta:
        model = Ingredient
        fields = ["name", "grams"]


class RecipeSerializer(serializers.HyperlinkedModelSerializer):
    owner = serializers.ReadOnlyField(source="owner.email")
    ingredients = IngredientSerializer(many=True)
    ingredient_count = serializers.ReadOnlyField(source="ingredients.count")

    class Meta:
        model = Recipe
        fields = [
            "url",
            "id",
            "owner",
            "title",
            "course",
            "minutes",
            "vegetarian",
            "last_cooked",
            "scan",
            "published",
            "ingredients",
            "ingredient_count",
        ]
        read_only_fields = ["published"]

    def create(self, validated_data):
        ingredients = validated_data.pop("ingredients")
        recipe = super().create(validated_data)
        for ingredient in ingredients:
            recipe.ingredients.create(**ingredient)
        return recipe

    def update(self, recipe, validated_data):
        if "ingredients" in validated_data:
            recipe.ingredients.all().delete()
            for ingredient in validated_data.pop("ingredients"):
                recipe.ingredients.create(**ingredient)
        return super().update(recipe, validated_data)


class ScaleSerializer(serializers.Serializer):
    factor = serializers.DecimalField(max_digits=3, decimal_places=1, min_value=0)
