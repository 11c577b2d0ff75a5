"""The database backend that the project uses for PostgreSQL."""
