"""The product: a stock ledger, with an admin, a REST API and MCP tools over it."""
