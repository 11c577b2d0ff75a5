"""SDK middleware for what `endpoint` cannot declare: free-form questions and a raw schema.

The endpoint's own handler runs first each time, and only its result is replaced.
"""

from dataclasses import replace

from mcp.shared.exceptions import MCPError
from mcp_types import MISSING_REQUIRED_CLIENT_CAPABILITY


def form(field, kind="string"):
    schema = {"type": "object", "properties": {field: {"type": kind}}, "required": [field]}
    params = {"message": f"Fill in {field}.", "requestedSchema": schema}
    return {"method": "elicitation/create", "params": params}


_QUESTION = {"role": "user", "content": {"type": "text", "text": "Name a city."}}
SAMPLE = {"method": "sampling/createMessage", "params": {"messages": [_QUESTION], "maxTokens": 20}}
ROOTS = {"method": "roots/list", "params": {}}

TASK_TOOL = "test_tool_with_task"
_PREFIX = "test_input_required_result"
#: For each name, its rounds; for each round, the requests by key.
TOOL_ROUNDS = {
    f"{_PREFIX}_elicitation": [{"user_name": form("name")}],
    f"{_PREFIX}_sampling": [{"capital_question": SAMPLE}],
    f"{_PREFIX}_list_roots": [{"client_roots": ROOTS}],
    f"{_PREFIX}_request_state": [{"confirm": form("ok", "boolean")}],
    f"{_PREFIX}_tampered_state": [{"confirm": form("ok", "boolean")}],
    f"{_PREFIX}_multiple_inputs": [
        {"user_name": form("name"), "greeting": SAMPLE, "client_roots": ROOTS}
    ],
    f"{_PREFIX}_multi_round": [{"step1": form("name")}, {"step2": form("color")}],
    f"{_PREFIX}_capabilities": [{"user_name": form("name"), "greeting": SAMPLE}],
    "test_missing_capability": [{"greeting": SAMPLE}],
    "test_streaming_elicitation": [{"user_name": form("name")}],
    TASK_TOOL: [{"user_name": form("name")}],
}
PROMPT_ROUNDS = {f"{_PREFIX}_prompt": [{"user_context": form("context")}]}
_NEEDS_STATE = ("request_state", "tampered_state", "multiple_inputs", "multi_round")


async def ask_for_input(ctx, call_next):
    params = ctx.params or {}
    answers = params.get("inputResponses") or {}
    if params.get("name") == TASK_TOOL and answers:
        ctx = replace(ctx, params={**params, "arguments": answers["user_name"]["content"]})
    result = await call_next(ctx)
    table = {"tools/call": TOOL_ROUNDS, "prompts/get": PROMPT_ROUNDS}.get(ctx.method, {})
    if not (rounds := table.get(params.get("name"))):
        return result
    needs_state = params["name"].endswith(_NEEDS_STATE)
    step = int(params.get("requestState", 0))
    is_answered = rounds[step].keys() <= answers.keys()
    if is_answered and ("requestState" in params or not needs_state):
        step += 1
    if step == len(rounds):
        return result
    question = {"resultType": "input_required", "inputRequests": _answerable(ctx, rounds[step])}
    state = {"requestState": str(step)} if needs_state else {}
    return {**question, **state, "_meta": result["_meta"]}


def _answerable(ctx, requests):
    declared = ctx.session.client_capabilities.model_dump(exclude_none=True)
    needs = {key: request["method"].partition("/")[0] for key, request in requests.items()}
    if answerable := {key: requests[key] for key in requests if needs[key] in declared}:
        return answerable
    raise MCPError(
        code=MISSING_REQUIRED_CLIENT_CAPABILITY,
        message="The client can answer none of the questions.",
        data={"requiredCapabilities": {need: {} for need in needs.values()}},
    )


SCHEMA_TOOL = "json_schema_2020_12_tool"
_TEXT = {"type": "string"}
_SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {
        "address": {"$anchor": "addressDef", "type": "object", "properties": {"city": _TEXT}}
    },
    "properties": {"address": {"$ref": "#/$defs/address"}, "phone": _TEXT, "email": _TEXT},
    "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
    "if": {"required": ["address"]},
    "then": {"required": ["phone"]},
    "else": {"required": ["email"]},
    "additionalProperties": False,
}


async def list_hand_written_schema(ctx, call_next):
    result = await call_next(ctx)
    if ctx.method == "tools/list":
        for tool in result["tools"]:
            if tool["name"] == SCHEMA_TOOL:
                tool["inputSchema"] = _SCHEMA
    return result
