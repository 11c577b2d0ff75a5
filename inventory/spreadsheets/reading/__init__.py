"""From a file's bytes to items and counts. Nothing here reads the database."""
