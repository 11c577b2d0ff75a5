"""Compares a sheet with the database, reports what would change, and applies it."""
