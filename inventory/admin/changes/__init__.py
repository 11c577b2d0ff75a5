"""The history of changes, and undoing one or many."""
