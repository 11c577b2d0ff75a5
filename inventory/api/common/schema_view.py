"""Serves the OpenAPI document, which each process builds once for each language and format.

It needs no token, and is slow to build. Built for every request, it would let anybody keep all of
the places for calls in flight.
"""

from threading import Lock
from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.utils import translation
from drf_spectacular.views import SpectacularAPIView
from rest_framework.request import Request

_documents: dict[tuple[str, str], bytes] = {}
_building = Lock()


class SchemaView(SpectacularAPIView):
    def _get_schema_response(self, request: Request) -> HttpResponse:
        renderer: Any = request.accepted_renderer
        # `?lang=` may name any language, and each would be a document of its own.
        language = (translation.get_language() or "")[:2]
        language = language if language in dict(settings.LANGUAGES) else "en"
        key = language, renderer.format
        with _building, translation.override(language):
            if key not in _documents:
                schema = self.generator_class().get_schema(request=request, public=True)
                _documents[key] = renderer.render(schema, renderer_context={})
        charset = f"; charset={renderer.charset}" if renderer.charset else ""
        headers = {"Content-Disposition": f'inline; filename="{self._get_filename(request, None)}"'}
        return HttpResponse(_documents[key], renderer.media_type + charset, headers=headers)
