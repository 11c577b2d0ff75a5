"""A file that is a delivery note, whose quantities are received and not counted."""
