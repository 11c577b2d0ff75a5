"""Finding items by any part of their name, SKU, aliases or barcodes.

The models import this package, so it imports none of them.
"""

from inventory.search.query import MAX_QUERY_LENGTH, SearchPage, matching, search
from inventory.search.text import normalize
from inventory.search.text import search_text as search_text  # Private: only for what writes items.

__all__ = [
    "MAX_QUERY_LENGTH",
    "SearchPage",
    "matching",
    "normalize",
    "search",
]
