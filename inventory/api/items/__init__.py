"""Reading and saving items."""
