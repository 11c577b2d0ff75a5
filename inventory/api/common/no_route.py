"""The answer to an address under the API that is no route."""

from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect, JsonResponse
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt


@csrf_exempt
def no_route(request: HttpRequest) -> HttpResponse:
    if not request.path.endswith("/"):
        # 308 keeps a POST a POST. After Django's 301, a client would GET the list instead, and
        # mistake that 200 for a successful write.
        return HttpResponsePermanentRedirect(request.get_full_path(True), preserve_request=True)
    detail = f"There is no such route. {reverse('api:docs')} lists them."
    return JsonResponse({"detail": detail}, status=404)
