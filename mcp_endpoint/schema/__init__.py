"""Finds where a DRF view is routed, and describes what it takes and gives as JSON Schema."""
