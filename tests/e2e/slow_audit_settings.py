from config.settings import *  # noqa: F403
from config.settings import MCP_ENDPOINT

MCP_ENDPOINT["AUDIT_FLUSH_SECONDS"] = 3600
