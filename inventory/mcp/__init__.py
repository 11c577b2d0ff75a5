"""What the inventory offers to AI hosts. Importing this declares it."""

from inventory.mcp import tools  # noqa: F401
