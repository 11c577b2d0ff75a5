"""The REST API. Its routes are public and its modules are not; the tools run these same views."""
