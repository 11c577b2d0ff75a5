from typing import Any

from django import template

from mcp_endpoint.calls.approvals import inbox, pause
from mcp_endpoint.models import ApprovalRule

register = template.Library()


@register.simple_tag
def approval_status(user: Any) -> dict[str, Any]:
    """For a home page: `{% approval_status user as approvals %}`."""
    return {
        "waiting": len(inbox.waiting_for(user)),
        "pause": pause.current_pause(),
        # Templates call it, so a page that does not ask pays no query.
        "has_rules": ApprovalRule.objects.exists,
    }
