"""Limits that hold at more than one way in."""

from datetime import date

from django.core.validators import MaxValueValidator, MinValueValidator

MOST_LABELS = 50  # An item's barcodes, and likewise its aliases.
# Catches a mistyped year, and keeps date arithmetic from overflowing.
DAY_VALIDATORS = [MinValueValidator(date(1900, 1, 1)), MaxValueValidator(date(2999, 12, 31))]
