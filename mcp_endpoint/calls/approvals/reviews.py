"""Who may see and decide a request, and what they are shown of it."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from django.core.exceptions import PermissionDenied
from django.template.defaultfilters import floatformat
from django.utils.module_loading import import_string
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from mcp_endpoint.calls import measures
from mcp_endpoint.calls.approvals import connections
from mcp_endpoint.calls.approvals.requests import decision_of
from mcp_endpoint.calls.local import local_caller
from mcp_endpoint.core.call import Call
from mcp_endpoint.core.credentials import redact
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.settings import options
from mcp_endpoint.dispatch.database import time_limited_transaction
from mcp_endpoint.models import ApprovalRequest, Approver
from mcp_endpoint.registry.catalog import find_tool
from mcp_endpoint.registry.declarations import Tool
from mcp_endpoint.registry.endpoint import registry
from mcp_endpoint.registry.reviews import WRITES, Amounts, ProposedWrite, Quoted, Review, ReviewRow

APPROVE = "mcp_endpoint.approve_request"
# Anything shorter is a code or a unit, which may occur by chance. Anything longer is a file.
_PHRASE_LENGTHS = range(12, 20_001)


def is_own(asked: ApprovalRequest, user: Any) -> bool:
    return bool(asked.user_id == user.pk)


def may_approve(asked: ApprovalRequest, user: Any) -> bool:
    if is_own(asked, user):
        return asked.approver == Approver.SELF
    if not user.has_perm(APPROVE):
        return False
    if (test := options().MAY_APPROVE) is None:
        return True
    return asked.requester is not None and bool(import_string(test)(user, asked.requester))


def stored_review(asked: ApprovalRequest, viewer: Any) -> Review:
    """The applied result if there is one, else the preview as it was when asked."""
    decision = decision_of(asked)
    result = json.loads(decision.result if decision and decision.result else asked.preview)
    return review(asked, viewer, result, measures.from_stored(asked.measures))


def review(asked: ApprovalRequest, viewer: Any, result: dict[str, Any], amounts: Amounts) -> Review:
    """Raises PermissionDenied if the viewer may not see this request."""
    if not (is_own(asked, viewer) or may_approve(asked, viewer)):
        raise PermissionDenied
    tool, arguments = find_tool(asked.tool), json.loads(asked.arguments)
    write = ProposedWrite(asked.requester, redact(arguments), result, amounts)
    if tool and tool.review:
        return tool.review(write, viewer)
    decision = decision_of(asked)
    is_involved = is_own(asked, viewer) or (decision and decision.user_id == viewer.pk)
    is_superuser = getattr(viewer, "is_superuser", False)
    if not (is_involved or is_superuser or (tool and _could_call(viewer, asked, tool, arguments))):
        raise PermissionDenied
    return _default_review(tool.title if tool else asked.tool, write, viewer)


def marked(message: Any, asked: ApprovalRequest) -> list[str]:
    """A warning or an error in pieces, with `Quoted` wherever it repeats the model's words."""
    texts = (value for _label, value in _leaves(json.loads(asked.arguments)))
    phrases = sorted({each.strip() for each in texts if isinstance(each, str)}, key=len)[::-1]
    pattern = "|".join(re.escape(each) for each in phrases if len(each) in _PHRASE_LENGTHS)
    pieces = re.split(f"({pattern})", str(message)) if pattern else [str(message)]
    return [Quoted(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def _could_call(viewer: Any, asked: ApprovalRequest, tool: Tool, arguments: dict[str, Any]) -> bool:
    """Whether the view lets this user reach the same objects. Its handler is not run."""
    caller = local_caller(viewer, registry.scopes(), connections.request_of(asked), "http")
    try:
        with time_limited_transaction(read_only=True):
            tool.operation.validate(Call(caller, "tools/call", {"name": tool.name}), arguments)
    except CallError:
        return False
    return True


def _default_review(title: str, write: ProposedWrite, viewer: Any) -> Review:
    """For a tool with no `review`: its target, its arguments and its result, value by value."""
    given = list(_leaves(write.arguments))
    written = [value.casefold() for _label, value in given if isinstance(value, str) and value]
    outcome = {k: v for k, v in write.result.items() if k not in ("arguments", "target")}

    def shown(value: Any) -> Any:
        # A result often repeats what the model sent, alone or inside other text.
        is_quoted = isinstance(value, str) and any(text in value.casefold() for text in written)
        return Quoted(value) if is_quoted else _plain(value)

    rows = [
        ReviewRow(heading, facts=[(label, shown(value)) for label, value in leaves])
        for heading, leaves in [(_("Asked for"), given), (_("Result"), list(_leaves(outcome)))]
        if leaves
    ]
    if target := write.result.get("target"):
        rows.insert(0, ReviewRow(_("Applies to"), shown(target)))
    totals = [
        (measure.label, _("Unknown") if amount is None else floatformat(amount, "-2g"))
        for name, amount in write.measures.items()
        if name != WRITES.name and (measure := measures.measure_named(name)).is_shown_to(viewer)
    ]
    return Review(title, totals=totals, rows=rows)


def _leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Every plain value in nested data, with a label such as "Lines › 2 › Unit price"."""
    if isinstance(value, Mapping | list) and (value or not path):
        pairs = value.items() if isinstance(value, Mapping) else enumerate(value, 1)
        for key, each in pairs:
            yield from _leaves(each, (*path, str(key)))
        return
    if path[-1:] == ("base64",):
        path, value = (*path[:-1], "bytes"), len(str(value).rstrip("=")) * 3 // 4
    label = " › ".join(str(capfirst(key.replace("_", " "))) for key in path)
    # The model chooses the keys of a free-form object, and could write a sentence there.
    is_plain = all(len(key) <= 40 and (key.isidentifier() or key.isdecimal()) for key in path)
    yield label if is_plain else Quoted(label), value


def _plain(value: Any) -> Any:
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    return _("(empty)") if value in (None, "", [], {}) else str(value)
