import sys

from config.settings.environment import one_of, read

LOG_LEVEL = read(
    "LOG_LEVEL",
    "INFO",
    one_of("DEBUG", "INFO", "WARNING", "ERROR"),
    "debug, info, warning or error",
)
LOG_FORMAT = read(
    "LOG_FORMAT", "text" if sys.stderr.isatty() else "json", one_of("text", "json"), "text or json"
)

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "json": {"()": "config.logs.JSONFormatter"},
        "text": {"()": "config.logs.TextFormatter"},
    },
    # Never stdout: it carries the protocol for mcp_stdio and the token for mcp_token.
    "handlers": {"stderr": {"class": "config.logs.StderrHandler", "formatter": LOG_FORMAT}},
    # Libraries are heard from warnings up, unless debugging.
    "root": {"handlers": ["stderr"], "level": "WARNING" if LOG_LEVEL == "INFO" else LOG_LEVEL},
    "loggers": {
        **{name: {"level": LOG_LEVEL} for name in ("config", "inventory", "mcp_endpoint")},
        "django": {"handlers": [], "level": "WARNING"},
        # The request log already has a line for each 4xx.
        "django.request": {"level": "ERROR"},
    },
}
