"""Reads barcodes from a camera's picture. Safari and Firefox have no reader of their own."""

from io import BytesIO
from math import dist
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

MAX_SIDE = 1920


@require_POST
def read_frame(request: HttpRequest) -> JsonResponse:
    """Takes a JPEG as the body. Answers with its codes, the one nearest to the middle first."""
    if not request.user.has_perm("inventory.view_item"):
        raise PermissionDenied
    try:
        return JsonResponse({"codes": _codes_in(request.body)})
    except (OSError, ValueError):
        message = _("Send a JPEG picture of at most %(most)d pixels a side.")
        return JsonResponse({"error": message % {"most": MAX_SIDE}}, status=400)


def _codes_in(jpeg: bytes) -> list[str]:
    # Imported here, so that processes which never read a picture do not load them.
    import zxingcpp
    from PIL import Image

    try:
        picture = Image.open(BytesIO(jpeg), formats=["JPEG"])
    except Image.DecompressionBombError as error:
        raise ValueError from error
    if max(picture.size) > MAX_SIDE:
        raise ValueError("The picture is too large.")

    def off_centre(found: Any) -> float:
        a, b = found.position.top_left, found.position.bottom_right
        return dist((a.x + b.x, a.y + b.y), picture.size)

    # Plain text keeps a GS1 code as a scanner sends it, with its separators.
    codes = zxingcpp.read_barcodes(picture.convert("L"), text_mode=zxingcpp.TextMode.Plain)
    return [found.text for found in sorted(codes, key=off_centre)]
