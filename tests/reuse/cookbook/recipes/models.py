from django.conf import settings
from django.db import models


class Course(models.TextChoices):
    STARTER = "starter"
    MAIN = "main"
    DESSERT = "dessert"


class Recipe(models.Model):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="recipes")
    title = models.CharField(max_length=100)
    course = models.CharField(max_length=10, choices=Course, default=Course.MAIN)
    minutes = models.PositiveIntegerField(help_text="From start to table.")
    vegetarian = models.BooleanField(default=False)
    last_cooked = models.DateField(null=True, blank=True)
    scan = models.FileField(upload_to="scans", blank=True)
    published = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]

    def __str__(self):
        return self.title


class Ingredient(models.Model):
    recipe = models.ForeignKey(Recipe, models.CASCADE, related_name="ingredients")
    name = models.CharField(max_length=100)
    grams = models.DecimalField(max_digits=7, decimal_places=1)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint("recipe", "name", name="ingredient_once")]
