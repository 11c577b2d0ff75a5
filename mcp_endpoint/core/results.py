"""Turns a view's data into a result, which has a text form and a structured form."""

import base64
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from mcp_endpoint.core.credentials import redact
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.sanitize import clean_data, clean_text, map_strings, shorten
from mcp_endpoint.core.settings import options
from mcp_endpoint.core.text import OUTSIDE_NOTICE, fenced, one_line, render
from mcp_endpoint.models import Outcome

TextForm = Callable[[Any], str]

# The image types that every host shows to its model.
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


@dataclass(frozen=True)
class File:
    name: str
    content_type: str
    content: bytes

    def describe(self) -> dict[str, Any]:
        return {"name": self.name, "content_type": self.content_type, "bytes": len(self.content)}

    def as_block(self) -> dict[str, Any]:
        encoded = base64.b64encode(self.content).decode()
        if self.content_type in _IMAGE_TYPES:
            return {"type": "image", "data": encoded, "mimeType": self.content_type}
        uri = f"download:///{quote(self.name, safe='')}"
        resource = {"uri": uri, "mimeType": self.content_type, "blob": encoded}
        return {"type": "resource", "resource": resource}


@dataclass(frozen=True)
class Result:
    text: str
    data: dict[str, Any] | None = None
    #: Bytes in the larger of the two forms.
    size: int = 0
    is_error: bool = False
    #: The SDK's content blocks, where a function returned images, audio or resources.
    blocks: list[Any] = field(default_factory=list)
    #: A download, which is sent after the text that describes it.
    file: File | None = None
    #: What the audit log says of a call that ends with this result.
    outcome: Outcome = Outcome.OK

    @property
    def fits(self) -> bool:
        return self.size <= options().RESULT_BUDGET_BYTES


def as_object(data: Any) -> dict[str, Any]:
    """Wrap a list or a single value, since MCP's structured content must be an object."""
    if isinstance(data, dict):
        return data
    return {} if data is None else {"results" if isinstance(data, list) else "result": data}


def build(
    data: dict[str, Any],
    *,
    text: TextForm | None = None,
    outside: bool = False,
    heading: str = "",
    envelope: dict[str, Any] | None = None,
) -> Result:
    """Build both forms of `data`. An `envelope` wraps the structured form, under `result`."""
    # A write's data may be its arguments, or a stored result, which no view has just redacted.
    structured = data if envelope is None else {**envelope, "result": redact(data)}
    if outside:
        structured = {"notice": OUTSIDE_NOTICE, **structured}
    structured, dumped = clean_data(structured)
    data = structured if envelope is None else structured["result"]
    if outside:
        shown = dict(each for each in data.items() if each != ("notice", OUTSIDE_NOTICE))
        body = fenced(clean_text((text or render)(shown)))
    else:
        body = clean_text(text(map_strings(data, one_line))) if text else render(data)
    body = f"{heading}\n{body}" if heading else body
    return Result(body, structured, max(len(body.encode()), len(dumped.encode())))


def failure(error: CallError) -> Result:
    return Result(shorten(clean_text(error.message), options().RESULT_BUDGET_BYTES), is_error=True)


def tool_result(result: Result) -> dict[str, Any]:
    """The result as the JSON that `tools/call` answers with."""
    blocks = [block.model_dump(by_alias=True, exclude_none=True) for block in result.blocks]
    if result.file:
        blocks = [{"type": "text", "text": result.text}, result.file.as_block()]
    wire = {
        "resultType": "complete",
        "content": blocks or [{"type": "text", "text": result.text}],
        "isError": result.is_error,
    }
    return wire if result.data is None else {**wire, "structuredContent": result.data}
