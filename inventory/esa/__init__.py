"""Reads the team's esa.io wiki, and keeps copies of its posts."""
