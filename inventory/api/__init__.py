"""The REST API. The MCP tools run these same views. Only the routes are public."""
