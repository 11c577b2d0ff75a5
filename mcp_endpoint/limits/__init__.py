"""Limits on how much callers may ask. Each refuses a call before any view runs."""
