"""The queries that run on every call, and so are kept cheap: who owns a token, and its last use."""
