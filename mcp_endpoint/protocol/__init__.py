"""The official SDK's server, and the handlers that turn its messages into calls."""
