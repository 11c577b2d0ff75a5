"""A rule, and a change by the clerk's assistant that waits for the manager."""

from django.contrib.auth.models import User
from django.utils import timezone
from oauth2_provider.models import get_application_model

from inventory.models import Balance
from mcp_endpoint.calls.local import local_request
from mcp_endpoint.calls.write_results import Question
from mcp_endpoint.calls.writes import Write
from mcp_endpoint.core.call import Call, Caller
from mcp_endpoint.models import ApprovalRule
from mcp_endpoint.oauth.authentication import MCPTokenAuthentication
from mcp_endpoint.oauth.tokens import issue_token
from mcp_endpoint.registry.endpoint import registry

_HELMETS = "SAF-500"


def ask_to_discard_helmets(clerk: User) -> None:
    ApprovalRule.objects.create(measure="loss", limit=10_000, period="day", approver="other")
    # Nobody is given this token. Approving needs the connection that asked to be alive.
    issue_token(clerk, name="Demo assistant")
    client = get_application_model().objects.get(user=clerk)
    token = MCPTokenAuthentication().current_token(clerk, client.client_id, timezone.now())
    caller = Caller(clerk, token, MCPTokenAuthentication, local_request(), "http")

    shelf = Balance.objects.filter(item__sku=_HELMETS).latest("quantity")
    line = {"action": "discard", "sku": _HELMETS, "quantity": 8, "location": shelf.location.code}
    arguments = {"lines": [line], "reason": "The shells have cracked in storage."}
    call = Call(caller, "tools/call", {"name": "update_inventory", "arguments": arguments})
    write = Write(call, registry.tools[call.target], arguments, ask=True)
    preview = write.preview()
    assert isinstance(preview, Question)
    write.confirm(preview.code)
