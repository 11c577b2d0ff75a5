from typing import Any

from django.http import HttpRequest, QueryDict
from oauthlib.oauth2 import WebApplicationServer

from mcp_endpoint.oauth.provider.validator import Validator

_PARAMETERS = {
    *("allow", "access", "keep_earlier", "csrfmiddlewaretoken"),
    *("client_id", "client_secret", "redirect_uri", "resource", "scope"),
    *("response_type", "state", "code_challenge", "code_challenge_method"),
    *("grant_type", "code", "code_verifier", "refresh_token", "token", "token_type_hint"),
}


class CodeFlowMixin:
    """Gives a toolkit view the code and refresh grants alone, and only their parameters.

    oauthlib turns any parameter into an attribute of its request, and the toolkit acts on some
    that OAuth does not define, such as `approval_prompt`.
    """

    server_class = WebApplicationServer
    validator_class = Validator

    def setup(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        request.GET, request.POST = (
            _keep_known_parameters(request.GET),
            _keep_known_parameters(request.POST),
        )
        request.META["QUERY_STRING"] = request.GET.urlencode()
        super().setup(request, *args, **kwargs)  # type: ignore[misc]


def _keep_known_parameters(parameters: QueryDict) -> Any:
    known = QueryDict(mutable=True)
    for name in filter(_PARAMETERS.__contains__, parameters):
        # PostgreSQL refuses even to look for a NUL.
        known.setlist(name, [value.replace("\0", "\ufffd") for value in parameters.getlist(name)])
    return known
