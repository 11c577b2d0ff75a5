"""Reading the environment, so that a bad value is one line that names the setting and the fix."""

import os
import secrets
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from urllib.parse import parse_qs, urlencode, urlsplit

from django.core.exceptions import ImproperlyConfigured

T = TypeVar("T")

PROJECT_ROOT = Path(__file__).resolve().parents[2]


def read(name: str, default: str, parse: Callable[[str], T], expected: str) -> T:
    """Parse a variable; an empty one counts as unset. URLs can hold passwords: none is quoted."""
    value = os.environ.get(name, "").strip() or default
    try:
        return parse(value)
    except (ValueError, LookupError, OSError):
        found = "" if name.endswith("_URL") else f", not {value!r}"
        raise ImproperlyConfigured(f"{name} must be {expected}{found}.") from None


def one_of(*choices: str) -> Callable[[str], str]:
    return lambda value: {choice.lower(): choice for choice in choices}[value.lower()]


def flag(value: str) -> bool:
    return {"1": True, "true": True, "0": False, "false": False}[value.lower()]


def whole_number(value: str) -> int:
    if int(value) < 0:
        raise ValueError(value)
    return int(value)


def positive_number(value: str) -> int:
    if int(value) < 1:
        raise ValueError(value)
    return int(value)


def encoding(value: str) -> str:
    "a".encode(value)
    return value


def origin(value: str) -> str:
    """The URL as a browser writes it in `Origin`, which is what it is compared with."""
    url = urlsplit(value)
    default_port = {"http": 80, "https": 443}[url.scheme]
    if not url.hostname or " " in value or url.path.strip("/") or url.query or url.fragment:
        raise ValueError(value)
    if "@" in url.netloc:
        raise ValueError(value)
    host = f"[{url.hostname}]" if ":" in url.hostname else url.hostname.encode("idna").decode()
    port = "" if url.port in (None, default_port) else f":{url.port}"
    return f"{url.scheme}://{host}{port}"


def redis_url(value: str) -> str:
    url = urlsplit(value)
    if value and (url.scheme not in ("redis", "rediss") or not url.hostname or url.port == 0):
        raise ValueError(value)
    whole_number(url.path.strip("/") or "0")
    if url.scheme != "rediss":
        return value
    # Kombu's default accepts any certificate, and it drops Celery's `broker_use_ssl` if the URL
    # has any TLS option. In the URL, the checks reach the broker, the cache and the counters.
    checks = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
    missing = {name: checks[name] for name in checks if name not in parse_qs(url.query)}
    return url._replace(query="&".join(filter(None, (url.query, urlencode(missing))))).geturl()


def data_root() -> Path:
    """Never relative to the working directory by default: a host starts stdio from anywhere."""
    if chosen := os.environ.get("INVENTORY_DATA_DIR"):
        return Path(chosen).expanduser().resolve()
    if (PROJECT_ROOT / "manage.py").exists() and (PROJECT_ROOT / "pyproject.toml").exists():
        return PROJECT_ROOT / "data"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "inventory-mcp"


def prepare(data_dir: Path) -> None:
    try:
        for folder in (data_dir.parent, data_dir, data_dir / "queue"):
            if not folder.is_dir():
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=data_dir).close()
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot keep data in {data_dir} ({error.strerror}). "
            "Set INVENTORY_DATA_DIR to a folder that you can write to."
        ) from None


def stored_secret(path: Path) -> str:
    if not path.exists():
        # A link appears whole or not at all, so processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
