from django.apps import AppConfig


class FixtureServerConfig(AppConfig):
    name = "tests.conformance.fixture_server"

    def ready(self):
        from mcp_endpoint.protocol.server import get_server
        from tests.conformance.fixture_server import raw

        # Innermost, so that the endpoint's own middleware seals and checks the request state.
        get_server().middleware.extend([raw.ask_for_input, raw.list_hand_written_schema])
