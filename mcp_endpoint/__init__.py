from mcp_endpoint._scopes import scope_allows

__all__ = ["scope_allows"]
