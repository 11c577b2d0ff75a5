from rest_framework.authentication import TokenAuthentication

from clubs.models import current


class ClubTokenAuthentication(TokenAuthentication):
    """Picks the club, as some projects do here instead of in middleware."""

    def authenticate(self, request):
        if found := super().authenticate(request):
            current.club = request.club = found[0].member.club
        return found
