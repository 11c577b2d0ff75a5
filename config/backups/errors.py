from django.core.management import CommandError


class BackupError(CommandError):
    """Says what is wrong and what to do. A command prints it as one line."""


class DamagedDatabase(BackupError):
    """A database, or a copy of one, that its own tools cannot read to the end."""
