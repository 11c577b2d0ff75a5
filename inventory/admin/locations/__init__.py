"""A location's list, form and page."""
