"""Undoing a change, or all the changes of a connection, by recording the opposite."""
