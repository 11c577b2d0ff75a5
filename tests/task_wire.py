"""Requests of protocol 2026-07-28 as plain HTTP, since the SDK's client has no tasks."""

VERSION = "2026-07-28"
TASKS = "io.modelcontextprotocol/tasks"


def request(token, method, params, *, tasks=False, progress=False):
    """The headers and the JSON body."""
    meta = {
        "io.modelcontextprotocol/protocolVersion": VERSION,
        "io.modelcontextprotocol/clientInfo": {"name": "tests", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {"extensions": {TASKS: {}}} if tasks else {},
    }
    headers = {
        "Authorization": f"Bearer {token}",
        "Accept": "application/json",
        "MCP-Protocol-Version": VERSION,
        "Mcp-Method": method,
    }
    if name := params.get("name") or params.get("uri") or params.get("taskId"):
        headers["Mcp-Name"] = name
    if progress:
        meta["progressToken"] = "progress"
        headers["Accept"] += ", text/event-stream"
    return headers, {
        "jsonrpc": "2.0",
        "id": 1,
        "method": method,
        "params": params | {"_meta": meta},
    }
