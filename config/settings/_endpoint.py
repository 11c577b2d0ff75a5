from config.settings._base import PUBLIC_URL, env

MCP_ENDPOINT = {
    "NAME": "inventory",
    "PUBLIC_URL": PUBLIC_URL,
    "RATE_LIMIT": env.str("MCP_RATE_LIMIT", "600/min"),
}
