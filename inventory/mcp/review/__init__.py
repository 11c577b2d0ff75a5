"""How the approval page shows the inventory's writes, and who may see each."""

from inventory.mcp.review.writes import holds, items, location, stock, undo

__all__ = ["holds", "items", "location", "stock", "undo"]
