"""The Django view at `/mcp`, and what carries its request to the SDK and back."""
