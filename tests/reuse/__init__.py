"""The endpoint in a second project, added exactly as docs/endpoint.md says.

`cookbook/` knows nothing of MCP. Each test copies it, appends the manual's examples, and runs it in
another process. `inside/` holds the tests that run in that process.
"""
