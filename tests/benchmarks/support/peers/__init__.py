"""A small Django project that serves our search through each of the other MCP packages."""
