from datetime import timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from oauth2_provider import models as toolkit

from mcp_endpoint.oauth.tokens import PERSONAL_GRANT

_MAX_IDLE_TIME = timedelta(days=30)


def clean_up() -> int:
    """Delete expired tokens, then clients that nobody uses; return how many clients that was.

    Clients that staff registered are kept.
    """
    # Each refresh leaves an access token behind. It is kept for a day past its expiry, so that an
    # admin page that still lists it can revoke its connection.
    toolkit.get_access_token_model().objects.filter(
        refresh_token__revoked__isnull=False, expires__lt=timezone.now() - timedelta(days=1)
    ).delete()
    toolkit.clear_expired()
    model = toolkit.get_application_model()
    self_registered = [model.RegistrationSource.DCR, model.RegistrationSource.CIMD]
    unused = model.objects.filter(
        Q(registration_source__in=self_registered, updated__lt=timezone.now() - _MAX_IDLE_TIME)
        | Q(authorization_grant_type=PERSONAL_GRANT),
        ~Exists(toolkit.get_access_token_model().objects.filter(application=OuterRef("pk"))),
        ~Exists(toolkit.get_grant_model().objects.filter(application=OuterRef("pk"))),
    )
    _, deleted = unused.delete()
    return deleted.get(model._meta.label, 0)
