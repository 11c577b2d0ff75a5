"""Declarations as hosts are shown them."""

import re
from typing import Any

from mcp_endpoint.core.sanitize import to_json
from mcp_endpoint.registry.declarations import App, Declaration, Prompt, Resource, Tool
from mcp_endpoint.schema.json_schema import NOT_TEXT, Schema, single_typed, without_marks

#: What hosts accept as the name of a tool or an argument.
LEGAL_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")
CONFIRMATION = "confirmation"
CONFIRMATION_SCHEMA = {
    "type": "string",
    "description": "Leave out to preview. Once the person agrees, repeat with the preview's code.",
    NOT_TEXT: True,
}
_TEXT, _FLAG, _OBJECT = {"type": "string"}, {"type": "boolean"}, {"type": "object"}


def input_schema(tool: Tool) -> Schema:
    schema = tool.operation.signature.input
    if not tool.operation.writes:
        return schema
    return {**schema, "properties": {**schema["properties"], CONFIRMATION: CONFIRMATION_SCHEMA}}


def output_schema(tool: Tool) -> Schema | None:
    signature = tool.operation.signature
    if signature.output is None and not tool.operation.writes:
        return None
    properties = dict((signature.output or {}).get("properties", {}))
    if signature.paginated and "next" in properties:
        properties["next_arguments"] = _OBJECT
    notice = {"notice": _TEXT} if tool.outside else {}
    if not tool.operation.writes:
        return {"type": "object", "properties": notice | properties}
    if tool.preview == "arguments":
        # A preview has keys with these names, so the view's fields of the same names are left
        # undescribed: their types may differ.
        properties = {k: v for k, v in properties.items() if k not in ("arguments", "target")}
    envelope = {
        "status": {"type": "string", "enum": ["preview", "applied", "pending_approval"]},
        CONFIRMATION: _TEXT,
        "outdated": _FLAG,
        "replayed": _FLAG,
        "shortened": _FLAG,
        "needs_approval": _FLAG,
        "approval_reason": _TEXT,
        "approval_url": _TEXT,
        "approved_by": _TEXT,
        "result": {"type": "object", "properties": properties},
    }
    return {"type": "object", "properties": notice | envelope, "required": ["status", "result"]}


def describe_tool(tool: Tool) -> dict[str, Any]:
    writes = tool.operation.writes
    listed = _labels(tool) | {
        "inputSchema": without_marks(input_schema(tool)),
        "annotations": {
            "title": tool.title,
            "readOnlyHint": not writes,
            "destructiveHint": tool.destructive,
            # A preview changes nothing, and a confirmation applies only once.
            "idempotentHint": True,
            "openWorldHint": tool.outside,
        },
    }
    if (output := output_schema(tool)) is not None:
        listed["outputSchema"] = single_typed(output)
    if tool.app:
        listed["_meta"] = {"ui": {"resourceUri": tool.app}}
    return listed


def model_facing_size(described: dict[str, Any]) -> int:
    """The bytes of a described tool that hosts put before the model in every conversation."""
    shown = {key: described[key] for key in ("name", "description", "inputSchema")}
    return len(to_json(shown).encode())


def describe_resource(resource: Resource | App) -> dict[str, Any]:
    if isinstance(resource, App):
        from mcp.server.apps import APP_MIME_TYPE  # Here, because the SDK is slow to import.

        return _labels(resource) | {"uri": resource.uri, "mimeType": APP_MIME_TYPE}
    key = "uriTemplate" if resource.is_template else "uri"
    return _labels(resource) | {key: resource.uri, "mimeType": resource.mime_type}


def describe_prompt(prompt: Prompt) -> dict[str, Any]:
    schema = prompt.operation.signature.input
    arguments = [
        {"name": name, "required": name in schema.get("required", ())}
        | ({"description": each["description"]} if "description" in each else {})
        for name, each in schema["properties"].items()
    ]
    return _labels(prompt) | {"arguments": arguments}


def _labels(declaration: Declaration | App) -> dict[str, Any]:
    return {
        "name": declaration.name,
        "title": declaration.title,
        "description": declaration.description,
    }
