"""Finding items by any part of their name, SKU, aliases or barcodes.

The models import this package, so it imports none of them.
"""

from ._query import MAX_QUERY_LENGTH, SearchPage, matching, search
from ._text import normalize
from ._text import search_text as search_text  # Private: only for what writes items.

__all__ = [
    "MAX_QUERY_LENGTH",
    "SearchPage",
    "matching",
    "normalize",
    "search",
]
