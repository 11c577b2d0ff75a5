"""Writes the audit log: one entry for each call."""
