from mcp_endpoint.oauth.management.token_command import TokenCommand


class Command(TokenCommand):
    help = "Print a new bearer token for /mcp. It cannot be shown again."
    audience = "mcp"
