"""The Django view at `/mcp`."""

from django.contrib.auth.decorators import login_not_required
from django.db import connections, transaction
from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.csrf import csrf_exempt


@csrf_exempt
@login_not_required
def mcp_view(request: HttpRequest) -> HttpResponseBase:
    # Every command loads the URL configuration, and importing the SDK takes about a second.
    from mcp_endpoint.transports.http.messages import respond

    return respond(request)


# Each call makes its own transactions; an outer one would roll back refusals' audit rows.
for _alias in connections:
    transaction.non_atomic_requests(_alias)(mcp_view)
