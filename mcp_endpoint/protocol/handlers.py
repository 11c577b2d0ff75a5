"""The SDK's handlers for calling a tool, reading a resource and getting a prompt."""

import base64
from collections.abc import Mapping
from typing import Any, NoReturn

import mcp_types as types
from mcp.server.apps import APP_MIME_TYPE
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from mcp_endpoint.calls.reads import Accepted, complete, read
from mcp_endpoint.calls.tasks import NewTask
from mcp_endpoint.calls.write_results import Question
from mcp_endpoint.calls.writes import Write
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.results import Result, failure, tool_result
from mcp_endpoint.core.sanitize import to_json
from mcp_endpoint.models import Outcome
from mcp_endpoint.protocol import slow
from mcp_endpoint.protocol.context import Context, call_context, modern_capabilities
from mcp_endpoint.registry.access import is_offered
from mcp_endpoint.registry.api_tools import exists, resolve_call, with_advice
from mcp_endpoint.registry.declarations import App, Declaration, Tool
from mcp_endpoint.registry.endpoint import registry

_RESOURCE_NOT_FOUND_BEFORE_2026 = -32002
# The keys of the two input requests: agree to a preview, and open the approval page.
_QUESTION, _INVITATION = "approval", "approval_page"
_APPROVAL_FORM = {
    "type": "object",
    "properties": {"confirm": {"type": "boolean", "title": "Apply this change", "default": True}},
}


async def call_tool(ctx: Context, params: types.CallToolRequestParams) -> Any:
    if params.name not in registry.tools and not await call_context(ctx).run(exists, params.name):
        _refuse(ctx, CallError(f"Unknown tool {params.name[:100]!r}. tools/list has the names."))
    try:
        answer = await call_context(ctx).finish_with(_resolve_and_run(ctx, params))
    except CallError as error:
        answer = failure(error)
    if isinstance(answer, Question):
        return _input_required(answer)
    return tool_result(answer) if isinstance(answer, Result) else answer.wire


def _input_required(question: Question) -> dict[str, Any]:
    params: dict[str, Any]
    if question.url:
        key, params = _INVITATION, {"mode": "url", "url": question.url}
    else:
        key, params = _QUESTION, {"mode": "form", "requestedSchema": _APPROVAL_FORM}
    request = {"method": "elicitation/create", "params": {**params, "message": question.text}}
    return {
        "resultType": "input_required",
        "inputRequests": {key: request},
        "requestState": question.code,
    }


async def _resolve_and_run(
    ctx: Context, params: types.CallToolRequestParams
) -> Result | Question | NewTask:
    if tool := registry.tools.get(params.name):
        return await _run_tool(ctx, tool, params)
    context = call_context(ctx)
    tool, arguments = await context.run(
        resolve_call, context.call, params.name, params.arguments or {}
    )
    try:
        return await _run_tool(ctx, tool, params.model_copy(update={"arguments": arguments}))
    except CallError as error:
        raise await context.run(with_advice, context.call, tool, error) from None


async def _run_tool(
    ctx: Context, tool: Tool, params: types.CallToolRequestParams
) -> Result | Question | NewTask:
    if tool.operation.writes:
        return await call_context(ctx).run(_write, ctx, tool, params)
    return await _read(ctx, tool, params.arguments or {})


def _write(ctx: Context, tool: Tool, params: types.CallToolRequestParams) -> Result | Question:
    capabilities = modern_capabilities(ctx)
    elicitation = capabilities.elicitation if capabilities else None
    # A bare `elicitation: {}` means forms.
    ask = elicitation is not None and (elicitation.form is not None or elicitation.url is None)
    opens_links = elicitation is not None and elicitation.url is not None
    call = call_context(ctx).call
    write = Write(call, tool, params.arguments or {}, ask=ask, opens_links=opens_links)
    if params.request_state and _INVITATION in (params.input_responses or {}):
        # The answer says only whether the person opened the page. Our own rows say the rest.
        return write.report(params.request_state)
    answer = (params.input_responses or {}).get(_QUESTION)
    if params.request_state and isinstance(answer, types.ElicitResult):
        agreed = answer.action == "accept" and (answer.content or {}).get("confirm", True) is True
        return (write.confirm if agreed else write.decline)(params.request_state)
    return write.confirm(write.code) if write.code else write.preview()


async def _read(ctx: Context, declaration: Declaration, arguments: Mapping[str, Any]) -> Any:
    context = call_context(ctx)
    answer = await context.run(read, context.call, declaration, arguments)
    if isinstance(answer, Accepted):
        return await slow.resolve_pending(ctx, declaration, arguments, answer)
    return answer


async def read_resource(ctx: Context, params: types.ReadResourceRequestParams) -> Any:
    uri, context = params.uri, call_context(ctx)
    try:
        if app := registry.apps.get(uri):
            result = await context.finish_with(context.run(_html, ctx, app))
            content = {"mimeType": APP_MIME_TYPE, "text": result.text}
        elif found := registry.resource_at(uri):
            resource, arguments = found
            result = await context.finish_with(_read(ctx, resource, arguments))
            content = {"mimeType": resource.mime_type, **_content(result, resource.mime_type)}
        else:
            raise CallError("There is no such resource. resources/list has the URIs.", status=404)
    except CallError as error:
        legacy = error.status == 404 and ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS
        _refuse(
            ctx, error, _RESOURCE_NOT_FOUND_BEFORE_2026 if legacy else None, {"uri": uri[:2000]}
        )
    return types.ReadResourceResult.model_validate({"contents": [{"uri": uri, **content}]})


def _html(ctx: Context, app: App) -> Result:
    if not is_offered(call_context(ctx).call, app):
        raise CallError("You may use none of the tools that this view shows.", Outcome.REFUSED)
    return Result(app.html)


def _content(result: Result, mime_type: str) -> dict[str, str]:
    if parts := [result.file.content] if result.file else result.blocks:
        return {"blob": base64.b64encode(b"".join(parts)).decode()}
    return {"text": to_json(result.data) if mime_type.endswith("json") else result.text}


async def get_prompt(ctx: Context, params: types.GetPromptRequestParams) -> Any:
    try:
        if (prompt := registry.prompts.get(params.name)) is None:
            raise CallError(f"Unknown prompt {params.name[:100]!r}. prompts/list has the names.")
        result = await call_context(ctx).finish_with(_read(ctx, prompt, params.arguments or {}))
    except CallError as error:
        _refuse(ctx, error)
    messages = result.blocks or [
        types.PromptMessage(role="user", content=types.TextContent(text=result.text))
    ]
    return types.GetPromptResult(description=prompt.description, messages=messages)


async def complete_argument(ctx: Context, params: types.CompleteRequestParams) -> Any:
    owner: Declaration | None
    if isinstance(params.ref, types.PromptReference):
        owner = registry.prompts.get(params.ref.name)
    else:
        owner = registry.resources.get(params.ref.uri)
    if owner is None:
        _refuse(ctx, CallError("There is no such prompt or resource template."))
    values = []
    if completion := owner.complete.get(params.argument.name):
        context = call_context(ctx)
        values = await context.run(complete, context.call, owner, completion, params.argument.value)
    return types.CompleteResult(completion=types.Completion(values=values))


def _refuse(ctx: Context, error: CallError, code: int | None = None, data: Any = None) -> NoReturn:
    call_context(ctx).call.finish(error)
    usual = types.INTERNAL_ERROR if error.status >= 500 else types.INVALID_PARAMS
    raise MCPError(code=code or usual, message=failure(error).text, data=data) from None
