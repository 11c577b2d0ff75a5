"""The one form in which stored text and queries are compared."""

import re
import unicodedata
from collections.abc import Iterable

_KATAKANA = {code: code + 0x60 for code in (*range(0x3041, 0x3097), 0x309D, 0x309E)}
# Latin letters whose accent is part of the letter, so that decomposing leaves it on.
_STROKED = str.maketrans("øłđħŧı", "oldhti")
# Only after a Latin letter: the marks of other scripts (ガ, й) make another letter.
_LATIN_ACCENTS = re.compile("(?<=[a-zæøłđħŧı])[\u0300-\u036f]+")
# Controls, soft hyphens, zero-width characters, surrogates and variation selectors.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f\xad\u200b-\u200f\u2060\ud800-\udfff\ufe00-\ufe0f\ufeff"
    "\U000e0100-\U000e01ef]"
)


def normalize(text: str) -> str:
    """Fold width, case, Latin accents, hiragana (to katakana) and runs of white space."""
    text = _INVISIBLE.sub("", text)
    if text.isascii():
        return " ".join(text.lower().split())
    text = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", text).casefold())
    text = _LATIN_ACCENTS.sub("", text).translate(_STROKED).translate(_KATAKANA)
    return " ".join(unicodedata.normalize("NFC", text).split())


def search_text(texts: Iterable[str]) -> str:
    """What `Item.search_text` holds, given the item's name, SKU, aliases and barcodes."""
    return normalize(" ".join(texts))
