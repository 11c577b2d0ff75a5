"""An item's list, form and page."""
