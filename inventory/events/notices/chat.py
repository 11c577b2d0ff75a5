"""A message in the form that a chat service's incoming webhook takes.

Apprise knows more services, but it makes its own connections, which `http.post` could not check.
"""

from typing import Any
from urllib.parse import urlsplit

from inventory.events import http
from inventory.events.outbox import to_json

_DISCORD = (".discord.com", ".discordapp.com")
_DISCORD_LENGTH = 2000
_TEAMS = (".logic.azure.com", ".api.powerplatform.com", ".webhook.office.com")


def post(url: str, text: str) -> http.Answer:
    return http.post(url, to_json(message(url, text)).encode(), {})


def message(url: str, text: str) -> dict[str, Any]:
    host = f".{urlsplit(url).hostname}"
    if host.endswith(_DISCORD):
        if len(text) > _DISCORD_LENGTH:
            text = text[: _DISCORD_LENGTH - 2].rpartition("\n")[0] + "\n…"
        return {"content": text, "allowed_mentions": {"parse": []}}
    if host.endswith(_TEAMS):
        lines = [{"type": "TextBlock", "text": t, "wrap": True} for t in text.splitlines() if t]
        card = {"type": "AdaptiveCard", "version": "1.2", "body": lines}
        attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
        return {"type": "message", "attachments": [attachment]}
    return {"text": text}  # Slack, Google Chat, Mattermost and Rocket.Chat.
