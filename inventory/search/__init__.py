"""Finding items by any part of their name, SKU, aliases or barcodes.

The models import this package, so it imports none of them.
"""

from ._text import normalize, search_text

__all__ = ["normalize", "search_text"]
