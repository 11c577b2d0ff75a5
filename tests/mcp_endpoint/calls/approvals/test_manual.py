"""The example in docs/approval.md runs as it is written."""

import re

from django.contrib.auth.models import User
from rest_framework.decorators import api_view, permission_classes
from rest_framework.permissions import IsAuthenticated
from rest_framework.response import Response

from mcp_endpoint.models import ApprovalRule
from mcp_endpoint.testing import MCPClient
from tests.approving import Browser, ask
from tests.mcp_endpoint.conftest import WRITE
from tests.servers import ROOT


@api_view(["POST"])
@permission_classes([IsAuthenticated])
def refund(request):
    return Response({"customer": "Aoi", "amount": 70, "before": 90, "after": 20, "note": "Late"})


def test_a_project_measures_and_words_its_own_write(endpoint, owner, boss):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/approval.md").read_text(), re.S)
    exec(example.replace("RefundView,", f"RefundView, scope={WRITE!r},"), {"RefundView": refund})
    ApprovalRule.objects.create(measure="refunded", limit=50)

    url, _ = ask(MCPClient(owner), "refund")

    page = Browser(User.objects.create_superuser("root")).read(url)
    assert "Refunded 70" in page and "Balance 90 → 20" in page and "limit of 50" in page
    assert Browser(boss).get(url).status_code == 404
