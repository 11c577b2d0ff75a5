"""The database keeps only a token's hash, so a token that must be given twice is computed twice."""

import hashlib
import json
from typing import Any

from django.utils.crypto import salted_hmac


def checksum_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def derive_secret(purpose: str, *inputs: Any) -> str:
    """A secret that is the same for the same inputs, and cannot be found without `SECRET_KEY`."""
    message = json.dumps([str(each) for each in inputs])
    return salted_hmac(f"mcp_endpoint.oauth.{purpose}", message, algorithm="sha256").hexdigest()
