"""The ways that messages arrive: HTTP, and standard input. Each feeds the one SDK server."""
