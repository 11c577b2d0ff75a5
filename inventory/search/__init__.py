"""Finding items by any part of their name, SKU, aliases or barcodes.

The models import this package, so it imports none of them.
"""

from ._index import install_index
from ._query import MAX_QUERY_LENGTH, SearchPage, matching, search
from ._text import normalize, search_text

__all__ = [
    "MAX_QUERY_LENGTH",
    "SearchPage",
    "install_index",
    "matching",
    "normalize",
    "search",
    "search_text",
]
