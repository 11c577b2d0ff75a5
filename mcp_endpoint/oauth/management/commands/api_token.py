from mcp_endpoint.oauth.management.token_command import TokenCommand


class Command(TokenCommand):
    help = "Print a new bearer token for the REST API. It cannot be shown again."
    audience = "api"
