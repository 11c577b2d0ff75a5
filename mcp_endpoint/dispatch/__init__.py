"""Runs one view as the caller: its arguments, its request, and what it may do to the database."""
