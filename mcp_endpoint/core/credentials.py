"""Finds credentials in a view's data by their names, and replaces them with `[redacted]`."""

import re
from functools import lru_cache
from typing import Any

from mcp_endpoint.core.sanitize import REDACTED, map_strings
from mcp_endpoint.core.settings import Options, options

#: A field is secret if its name ends with one of these, in any spelling: `githubAccessToken`.
SECRET_NAMES = (
    *("password", "passwd", "passphrase", "secret", "token", "jwt", "credential", "authorization"),
    *("api_key", "access_key", "auth_key", "private_key", "secret_key", "signing_key"),
    *("encryption_key", "session_key", "token_key", "recovery_code", "backup_code"),
    *("shared_key", "psk"),
)
_CURSOR_WORDS = {"cursor", "page", "paging", "pagination", "next", "prev", "previous"}
_CURSOR_WORDS |= {"continuation", "sync"}
# `password_hash` and `password_confirm` are as secret as `password`.
_QUALIFIERS = {"hash", "digest", "value", "confirm", "confirmation", "again", "repeat"}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+")
_JWT = re.compile(r"eyJ[\w-]{8,}\.eyJ[\w-]+\.[\w-]*", re.ASCII)
_URL_PARAMETER = re.compile(r"(?<=[?&])([\w.-]{1,60})=[^&#\s\"'<>]+")
_URL_PASSWORD = re.compile(r"(://[^/\s:@]{0,200}:)[^/\s@]{1,200}@")
_HEADER_LINE = re.compile(
    r"^([\w-]{1,60}): ?(?:(?:Basic|Bearer|Token) )?\S{8,}(?=\r?$)", re.MULTILINE
)
# `key` is too common a name to redact, but it is also where DRF's own tokens keep their secret.
_DRF_TOKEN = re.compile(r"[0-9a-f]{40,}")
# In an error, a word that is shorter or ends a sentence is a message, such as "Required.".
_ONE_WORD = re.compile(r"[!-~]{9,}(?<!\.)")
# A shorter secret, such as a weak password, could be an ordinary word elsewhere in the data.
_SHORTEST_TO_SEARCH_FOR = 16
_MOST_TO_SEARCH_FOR = 200
_CONTAINERS = (dict, list)


def is_secret_name(name: str) -> bool:
    return _kind_of(name, options()) in ("secret", "secrets")


def redact(data: Any) -> Any:
    """A copy of JSON data without its credentials. Empty values and booleans stay as they are."""
    found: list[str] = []
    data = _redact(data, options(), found)
    if not found:
        return data

    # The same value may stand under an innocent name too, such as in a feed's URL.
    def remove_copies(text: str) -> str:
        for secret in found[:_MOST_TO_SEARCH_FOR]:
            text = text.replace(secret, REDACTED)
        return text

    return map_strings(data, remove_copies)


def redact_errors(errors: Any, name: str = "") -> Any:
    """As `redact`, but sentences stay: the errors of a field called `password` are no secret."""
    if isinstance(errors, dict):
        return {key: redact_errors(value, key) for key, value in errors.items()}
    if isinstance(errors, list):
        return [redact_errors(each, name) for each in errors]
    if not isinstance(errors, str):
        return errors
    return redact({name: errors})[name] if _ONE_WORD.fullmatch(errors) else redact_text(errors)


def redact_text(text: str) -> str:
    """Remove what is a credential under any name: a JWT, and a secret in a URL or a header."""
    if ":" in text:
        text = _HEADER_LINE.sub(
            lambda match: f"{match[1]}: {REDACTED}" if is_secret_name(match[1]) else match[0], text
        )
    if "eyJ" in text:
        text = _JWT.sub(REDACTED, text)
    if "?" in text:
        text = _URL_PARAMETER.sub(
            lambda match: f"{match[1]}={REDACTED}" if is_secret_name(match[1]) else match[0], text
        )
    return _URL_PASSWORD.sub(rf"\1{REDACTED}@", text) if "@" in text else text


def _redact(data: Any, chosen: Options, found: list[str]) -> Any:
    if isinstance(data, str):
        return redact_text(data)
    if isinstance(data, list):
        return [_redact(each, chosen, found) for each in data]
    if not isinstance(data, dict):
        return data
    result = {}
    for name, value in data.items():
        kind = _kind_of(_setting_name(data) if name == "value" else name, chosen)
        if not kind and isinstance(value, str):  # The commonest cases come first.
            result[name] = redact_text(value)
        elif not kind and not isinstance(value, _CONTAINERS):
            result[name] = value
        elif kind == "secret" or (kind == "key" and _DRF_TOKEN.fullmatch(str(value))):
            result[name] = _hide(value, found, numbers=not isinstance(value, dict | list))
        elif kind == "secrets":
            result[name] = _hide(value, found, numbers=False)  # `max_tokens` is a count.
        elif kind == "kept" and isinstance(value, str):
            result[name] = value
        else:
            result[name] = _redact(value, chosen, found)
    return result


def _setting_name(row: dict[str, Any]) -> str:
    """In `{"name": "smtp_password", "value": …}`, the value's name is another field."""
    name = row.get("key", row.get("name"))
    return name if isinstance(name, str) and " " not in name else "value"


def _hide(value: Any, found: list[str], *, numbers: bool) -> Any:
    if isinstance(value, list):
        return [_hide(each, found, numbers=False) for each in value]
    if isinstance(value, dict):
        _redact(value, options(), found)  # Its dates and labels are not looked for elsewhere.
        return {name: _hide(each, [], numbers=False) for name, each in value.items()}
    if isinstance(value, str) and value:
        if len(value) >= _SHORTEST_TO_SEARCH_FOR and " " not in value:
            found.append(value)
        return REDACTED
    return REDACTED if numbers and type(value) in (int, float) else value


@lru_cache(maxsize=4096)
def _kind_of(name: str, chosen: Options) -> str:
    """One of "secret", "secrets" (a plural), "key", "kept" (a page cursor, say) and ""."""
    words = _words(name[-200:])
    added = [each for each in chosen.SECRET_FIELDS if not each.startswith("-")]
    removed = [each[1:] for each in chosen.SECRET_FIELDS if each.startswith("-")]
    if words and words in [_words(each) for each in added]:
        return "secret"
    if words and words in [_words(each) for each in removed]:
        return "kept"
    if words[-1:] == ["cursor"] or words in (["next"], ["previous"]):
        return "kept"
    if words[-1:] == ["token"] and _CURSOR_WORDS.intersection(words[-2:]):
        return "kept"
    if words == ["key"]:
        return "key"
    secret = {"".join(_words(each)) for each in [*SECRET_NAMES, *added] if each not in removed}
    stems = [words, words[:-1]] if _QUALIFIERS.intersection(words[-1:]) else [words]
    endings = {"".join(stem[start:]) for stem in stems for start in range(len(stem))}
    # Names such as `authtoken` and `clientsecret` have no break between their words.
    unbroken = tuple(each for each in secret if len(each) > 4)
    if endings & secret or "".join(words).endswith(unbroken):
        return "secret"
    return "secrets" if endings & {f"{each}s" for each in secret} else ""


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]
