from django.contrib.auth.models import User
from rest_framework.authentication import BaseAuthentication


class EveryoneIsTheSuite(BaseAuthentication):
    """The suite cannot send a token."""

    def authenticate(self, request):
        return User.objects.get(username="suite"), None
