"""Taking, checking and restoring backups, with each database's own tools."""
