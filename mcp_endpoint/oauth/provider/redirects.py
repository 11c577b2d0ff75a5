from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from oauth2_provider.settings import oauth2_settings
from oauthlib.uri_validate import is_absolute_uri

from mcp_endpoint.oauth.provider.addresses import LOOPBACK_HOSTS


def validate_redirect_uri(uri: str) -> None:
    """Refuse an address that a code could not be sent to safely."""
    schemes = oauth2_settings.ALLOWED_REDIRECT_URI_SCHEMES
    try:
        parts = urlsplit(uri)
        well_formed = is_absolute_uri(uri) and parts.username is None and parts.port != 0
    except ValueError:
        well_formed = False
    if not well_formed:
        message = _("%(uri)s is not a full address without a fragment or a user name.")
    elif parts.scheme not in schemes:
        message = _("%(uri)s must use one of these schemes: %(schemes)s.")
    elif parts.scheme == "http" and parts.hostname not in LOOPBACK_HOSTS:
        message = _("%(uri)s must use https: http is only for localhost.")
    else:
        return
    raise ValidationError(message % {"uri": uri, "schemes": ", ".join(schemes)})


def describe_destination(uri: str) -> dict[str, str | bool]:
    """Where a redirect leads, for the consent page."""
    parts = urlsplit(uri)
    on_the_web = parts.scheme in {"http", "https"}
    return {
        "name": parts.netloc if on_the_web else f"{parts.scheme}://{parts.netloc}",
        "is_local": not on_the_web or parts.hostname in LOOPBACK_HOSTS,
    }
