from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from oauth2_provider import views

from mcp_endpoint.oauth.provider.clients import GRANT_TYPES
from mcp_endpoint.oauth.views.code_flow import CodeFlowMixin


def oauth_error(error: str, description: str, status: int = 400) -> JsonResponse:
    return JsonResponse({"error": error, "error_description": description}, status=status)


class TokenView(CodeFlowMixin, views.TokenView):
    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if "grant_type" not in request.POST:
            return oauth_error("invalid_request", "Send a URL-encoded form with a grant_type.")
        if request.POST["grant_type"] not in GRANT_TYPES:
            return oauth_error("unsupported_grant_type", f"Use {' or '.join(GRANT_TYPES)}.")
        response = super().post(request, *args, **kwargs)
        # The toolkit leaves this off an error that comes up while a token is being saved.
        response["Content-Type"] = "application/json"
        return response


class RevokeView(CodeFlowMixin, views.RevokeTokenView):
    pass
