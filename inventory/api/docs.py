"""Adds examples and errors to the OpenAPI document. A test runs the examples on the demo."""

from typing import Any

_GLOVES = {"sku": "GLV-100", "location": "A-1"}
#: Request bodies by route and method, each under its title. They work in this order.
EXAMPLES: dict[tuple[str, str], dict[str, Any]] = {
    ("locations/", "post"): {"A shelf": {"code": "Z-1", "name": "Overflow shelf"}},
    ("locations/{code}/", "patch"): {"A new name": {"name": "Safety and first aid"}},
    ("save-location/", "post"): {
        "A new bin in a shelf": {"code": "A-1-9", "parent": "A-1", "create": True}
    },
    ("items/", "post"): {
        "An item sold by the box": {
            "sku": "MSK-050",
            "name": "Dust mask",
            "packs": [{"name": "box", "size": 50}],
        }
    },
    ("items/{sku}/", "patch"): {"A reorder point": {"reorder_point": 72}},
    ("save-item/", "post"): {
        "One item": {"sku": "GLV-100", "lead_days": 5, "add_aliases": ["cotton gloves"]},
        "Several prices": {
            "items": [{"sku": "GLV-100", "unit_cost": 40}, {"sku": "004217", "unit_cost": 9}]
        },
    },
    ("holds/", "post"): {
        "Reserve for a customer": {
            "action": "reserve",
            "reference": "WEB-7001",
            "party": "Web shop",
            "lines": [{"sku": "GLV-100", "quantity": 2}],
        },
        "Order from a supplier": {
            "action": "expect",
            "reference": "PO-7002",
            "lines": [{"sku": "GLV-100", "quantity": 240, "unit_cost": 37}],
        },
    },
    ("changes/", "post"): {
        "A delivery of three cases": {
            "reference": "DN-7003",
            "lines": [{"action": "receive", **_GLOVES, "quantity": 3, "pack_size": 12}],
        },
        "A delivery at its invoiced cost": {
            "party": "Harbour Tool Supply",
            "lines": [{"action": "receive", **_GLOVES, "quantity": 24, "unit_cost": 41}],
        },
        "A customer's return": {
            "party": "Web shop",
            "lines": [{"action": "return_in", **_GLOVES, "quantity": 1}],
        },
        "The order reserved under holds has shipped": {"fulfil": "WEB-7001"},
    },
    ("changes/{change_id}/undo/", "post"): {"With a reason": {"reason": "Booked twice"}},
}
#: Values for the variables of a route.
PATH_EXAMPLES = {"sku": "GLV-100", "code": "A-1", "kind": "reorder"}

_BAD_LINE = {"lines": {"0": {"quantity": ["Enter a number, such as 12 or 0.25."]}}}
_ERRORS = {
    "400": "Nothing was changed. The problems are listed by field, and by line from 0.",
    "401": "There is no valid token. Send one as `Authorization: Bearer …`.",
    "403": "The user lacks the permission, or the token the scope, that `detail` names.",
    "404": "No such item, location, lot, order, user or change. Near matches are listed.",
    "429": "Too many requests, if a limit is set. Try again after `Retry-After`.",
    "503": "The server or its database is busy. Try again after `Retry-After`.",
}
_WRITE_ERRORS = {
    "413": "The body is too large. Send it in smaller parts.",
    "422": "The `Idempotency-Key` was used for another request.",
}
_ERROR_SCHEMA = {
    "type": "object",
    "description": "Either `detail`, or a list of messages under the name of each bad field.",
    "properties": {"detail": {"type": "string"}},
    "additionalProperties": True,
}


def add_examples_and_errors(result: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
    """A postprocessing hook for drf-spectacular. The tool list does not pass through it."""
    result["components"]["schemas"]["Error"] = _ERROR_SCHEMA
    for path, operations in result["paths"].items():
        for method, operation in operations.items():
            _add_examples(operation, EXAMPLES.get((path.partition("/v1/")[2], method), {}))
            errors = _ERRORS if method == "get" else _ERRORS | _WRITE_ERRORS
            for status in sorted(errors):
                content: dict[str, Any] = {"schema": {"$ref": "#/components/schemas/Error"}}
                if status == "400" and path.endswith(("/changes/", "/holds/")) and method == "post":
                    content["example"] = _BAD_LINE
                response = {"description": errors[status], "content": {"application/json": content}}
                operation["responses"].setdefault(status, response)
    return result


def _add_examples(operation: dict[str, Any], bodies: dict[str, Any]) -> None:
    for parameter in operation.get("parameters", ()):
        if parameter["in"] == "path" and parameter["name"] in PATH_EXAMPLES:
            parameter["example"] = PATH_EXAMPLES[parameter["name"]]
    if bodies:
        examples = {title: {"summary": title, "value": body} for title, body in bodies.items()}
        operation["requestBody"]["content"]["application/json"]["examples"] = examples
