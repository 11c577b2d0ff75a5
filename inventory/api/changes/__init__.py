"""Making, listing and undoing changes."""
