from config.settings._base import DATA_DIR, PUBLIC_URL, REDIS_URL, env
from config.settings._esa import ESA_API_TOKEN, ESA_WEBHOOK_SECRET

MCP_ENDPOINT = {
    "NAME": "inventory",
    "TITLE": "Inventory",
    "VERSION": "0.1.0",
    "PUBLIC_URL": PUBLIC_URL,
    "ALLOWED_ORIGINS": env.list("MCP_ALLOWED_ORIGINS", default=[]),
    "SECRETS": [ESA_API_TOKEN, ESA_WEBHOOK_SECRET],
    "RATE_LIMIT": env.str("MCP_RATE_LIMIT", "600/min"),
    "RATE_LIMIT_STORE": REDIS_URL or DATA_DIR / "rate-counters.sqlite3",
    "MAX_WAITERS": 64,
}
