"""The tools, resources and prompts that AI hosts get. Importing this package declares them."""

from inventory.mcp import prompts, resources, tools  # noqa: F401
