"""Validates team names, post numbers and pasted links, since they go into a request's path."""

import re

from django.conf import settings
from django.core.exceptions import ValidationError

MAX_POST_NUMBER = 2**31 - 1

_TEAM = r"[a-z0-9][a-z0-9-]{0,62}"
_LINK = re.compile(
    rf"(?:https?://)?(?P<team>{_TEAM})\.esa\.io/posts/(?P<number>[1-9][0-9]{{0,9}})(?:[/?#].*)?",
    re.ASCII | re.IGNORECASE,
)


def clean_team(name: str) -> str:
    if not re.fullmatch(_TEAM, name, re.ASCII | re.IGNORECASE):
        raise ValidationError(
            "A team name has only letters, digits and hyphens: it is the TEAM in TEAM.esa.io."
        )
    team = name.lower()
    if settings.ESA_TEAMS and team not in settings.ESA_TEAMS:
        raise ValidationError(f"This server reads only these teams: {allowed_teams()}.")
    return team


def default_team() -> str:
    if len(settings.ESA_TEAMS) != 1:
        choices = f"one of {allowed_teams()}" if settings.ESA_TEAMS else "the TEAM in TEAM.esa.io"
        raise ValidationError(f"Name the team: {choices}.")
    return clean_team(settings.ESA_TEAMS[0])


def allowed_teams() -> str:
    return ", ".join(settings.ESA_TEAMS)


def parse_link(url: str) -> tuple[str, int]:
    link = _LINK.fullmatch(url.strip())
    if link and int(link["number"]) <= MAX_POST_NUMBER:
        return clean_team(link["team"]), int(link["number"])
    shared = "A shared page names no team and cannot be fetched. " if "esa-pages.io/" in url else ""
    raise ValidationError(f"{shared}Give a post's link, like https://TEAM.esa.io/posts/123.")
