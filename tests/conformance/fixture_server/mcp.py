"""Every fixture is declared through the public API. `raw` adds what that cannot say."""

import base64
import io
import time
import wave
from typing import Annotated

import mcp_types as types
from pydantic import Field
from rest_framework.exceptions import ValidationError

from mcp_endpoint import Completion, endpoint
from mcp_endpoint.jobs import JobFailed, Pending, job
from tests.conformance.fixture_server import raw

LABELS = {"description": "A conformance fixture.", "scope": "inventory:read"}
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
IMAGE = types.ImageContent(data=base64.b64encode(PIXEL).decode(), mime_type="image/png")


def tool(function):
    endpoint.tool(function.__name__, function, **LABELS)


def prompt(function, **options):
    endpoint.prompt(function.__name__, **LABELS, **options)(function)


def embedded(uri):
    contents = types.TextResourceContents(uri=uri, mime_type="text/plain", text="Shelf A-3")
    return types.EmbeddedResource(resource=contents)


def from_user(*blocks):
    return [types.PromptMessage(role="user", content=block) for block in blocks]


@tool
def test_simple_text() -> str:
    return "Plain words."


@tool
def test_image_content() -> types.ImageContent:
    return IMAGE


@tool
def test_audio_content() -> types.AudioContent:
    sound = io.BytesIO()
    with wave.open(sound, "wb") as silence:
        silence.setparams((1, 2, 8000, 0, "NONE", ""))
        silence.writeframes(bytes(16))
    return types.AudioContent(
        data=base64.b64encode(sound.getvalue()).decode(), mime_type="audio/wav"
    )


@tool
def test_embedded_resource() -> types.EmbeddedResource:
    return embedded("test://embedded-resource")


@tool
def test_multiple_content_types() -> list[types.TextContent | types.ImageContent]:
    return [types.TextContent(text="Three kinds."), IMAGE, embedded("test://mixed")]


@tool
def test_error_handling():
    raise ValidationError("This one always fails.")


@tool
def test_logging_tool() -> str:
    return "Nothing was logged."


@tool
def test_headers(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]):
    return region


@tool
def greet(name: str) -> str:
    return f"Hello, {name}!"


@job("Sleeping", attempts=1)
def sleep(seconds, label, failure=None):
    time.sleep(seconds)
    if failure == "expected":
        raise JobFailed("This one always fails.")
    if failure == "unexpected":
        raise RuntimeError("This one always crashes.")
    return f"Slept for {label}."


def after(work, **options):
    # With no age allowed, each call waits for a run of its own.
    return work.result(max_age=0) or Pending(work, **options)


@tool
def test_tool_with_progress() -> str:
    # The suite wants three notifications, and a waiting call gets one a second.
    return after(sleep.using(3, "progress"))


@tool
def slow_compute(seconds: float, label: str = "") -> str:
    return after(sleep.using(seconds, label))


@tool
def failing_job() -> str:
    return after(sleep.using(1, "failing", "expected"), needs_task=True)


@tool
def protocol_error_job() -> str:
    return after(sleep.using(1, "crashing", "unexpected"))


@tool
def test_tool_with_task(name: str = "") -> str:
    return after(sleep.using(1, name), needs_task=True) if name else "No name yet."


def answered() -> str:
    # The suite looks for this word, which is reached only with the state that `raw` sent.
    return "state-ok"


for name in sorted({*raw.TOOL_ROUNDS, raw.SCHEMA_TOOL} - {raw.TASK_TOOL}):
    endpoint.tool(name, answered, **LABELS)
for name in raw.PROMPT_ROUNDS:
    endpoint.prompt(name, **LABELS)(answered)


def template_data(id: str):
    return {"id": id}


endpoint.resource("test://static-text", lambda: "Plain words.", name="text", **LABELS)
endpoint.resource(
    "test://static-binary", lambda: PIXEL, name="pixel", mime_type="image/png", **LABELS
)
endpoint.resource(
    "test://template/{id}/data", template_data, name="data", mime_type="application/json", **LABELS
)


@prompt
def test_simple_prompt():
    return "Count the stock."


def test_prompt_with_arguments(arg1: str, arg2: str):
    return f"Compare {arg1} with {arg2}."


def endings(start: str) -> list[str]:
    return [f"{start}-1", f"{start}-2"]


prompt(test_prompt_with_arguments, complete={"arg1": Completion(endings, argument="start")})


@prompt
def test_prompt_with_embedded_resource(resourceUri: str):
    return from_user(embedded(resourceUri), types.TextContent(text="Read this."))


@prompt
def test_prompt_with_image():
    return from_user(IMAGE, types.TextContent(text="Look at this."))
