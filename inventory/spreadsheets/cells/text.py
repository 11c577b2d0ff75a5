"""Reads text cells, and escapes text that a spreadsheet would take for a formula or a date."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime, time
from typing import Any

from django.utils.translation import gettext as _

from inventory.ledger import NO_LOT
from inventory.models import lookup_key
from inventory.spreadsheets.problems import CellError, printable

UNCALCULATED = "#UNCALCULATED!"
_ERROR = r"#(?:N/A|NAME\?|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|UNCALCULATED)!)|#{4,}"
_SHORTENED = r"\d(?:[.,]\d+)?[Ee]\+\d\d"
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTH = f"(?:{'|'.join(MONTHS)})"
# What Excel makes of the codes 1-2, then of 1-45 and 1-2-3.
_DAY = rf"\d\d?-{_MONTH}|\d\d?月\d\d?日"
_DATE = rf"{_DAY}|{_MONTH}-\d\d(?:\d\d)?|(?:19|20)\d\d/\d\d?/\d\d?|\d\d?/\d\d?/(?:19|20)\d\d"
# Text that a spreadsheet would run, or that an import would refuse as a spreadsheet's damage.
_RISKY = rf"[=+\-@＝＋－＠]|(?:{_ERROR}|{_SHORTENED}|{_DATE})\Z"
_NEEDS_APOSTROPHE = re.compile(rf"'*(?:{_RISKY})|'+\d+\Z")
_HAS_APOSTROPHE = re.compile(rf"'+(?:{_RISKY}|\d+\Z)")
_IS_DAY = re.compile(_DAY)
_IS_DATE = re.compile(_DATE)
_IS_ERROR = re.compile(_ERROR)
_IS_SHORTENED = re.compile(_SHORTENED)
# Digits that a program wrote as a number (4.901.234, 4901234.0), or as printed under the bars.
_FORMATTED = re.compile(r"(\d{1,3}(?:,\d{3})+|\d{1,3}(?:[.']\d{3})+|\d+(?: \d{1,7})*)(?:[.,]00?)?")
_SPACED_LIST = re.compile(r"\d{8,}(?:\s+\d{8,})+")
_TEXT_FORMULA = re.compile(r'="([^"]*)"')
_CONTROL = re.compile("[\x00-\x08\x0e-\x1b\x7f\ud800-\udfff\ufffe\uffff]")
_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c\x1c-\x1f]")
# Only these are composed. NFC of all the text would change the old kanji forms in names.
_DECOMPOSED = re.compile(".[\u0300-\u036f\u1160-\u11ff\u3099\u309a]+")
_SEPARATORS = ";,|\n、；，"
_ENTRY = re.compile(rf'\s*"((?:[^"]|"")*)" *(?=[{_SEPARATORS}]|\Z)|([^{_SEPARATORS}]+)')
_NEEDS_QUOTES = re.compile(f'^"|[{_SEPARATORS}]')
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {
    **dict.fromkeys(map(ord, "\u3000\u00a0\u202f\u2009"), " "),
    **{ord("−"): "-", ord("￥"): "¥", ord("’"): "'"},
}
BLANK_WORDS = frozenset({"-", "--", "—", "―", "ー", "－", "n/a", "none", "null", "なし", "無し"})


def tidy(text: str) -> str:
    """Drop invisible differences, so that they do not count as an edit of the stored text."""
    if text.isascii() and text.isprintable():
        return text.strip()
    text = _CONTROL.sub("", _LINE_BREAK.sub("\n", text)).replace("\u00a0", " ")
    text = text.replace("\u200b", "").replace("\ufeff", "")
    return _DECOMPOSED.sub(lambda found: unicodedata.normalize("NFC", found[0]), text).strip()


def to_half_width(text: str) -> str:
    """Full-width digits and signs as ASCII. NFKC would also make ① a 1, and 10² a 102."""
    return text if text.isascii() else text.translate(_TO_ASCII).strip()


def escape_text(text: str) -> str:
    """Put an apostrophe before risky text; `read_text` takes exactly that one off."""
    return "'" + text if _NEEDS_APOSTROPHE.match(text) else text


def read_text(cell: Any) -> str:
    if not isinstance(cell, str):
        return _as_displayed(cell)
    if not cell.isprintable() and (found := _CONTROL.search(cell.strip().rstrip("\x00"))):
        message = _("“%(value)s” has the control character %(code)s. Remove it.")
        raise CellError(message % {"value": printable(cell), "code": f"U+{ord(found[0]):04X}"})
    text = tidy(cell)
    if text[:1] not in "'=#":
        return text
    if _HAS_APOSTROPHE.match(text):
        return text[1:]
    if text == UNCALCULATED:
        message = _(
            "This formula has no stored result. Open the file in a spreadsheet and save it."
        )
        raise CellError(message)
    if _IS_ERROR.fullmatch(text):
        raise CellError(_("“%s” is a spreadsheet error. Correct the cell or clear it.") % text)
    # How other programs keep leading zeros from Excel.
    return found[1].strip() if (found := _TEXT_FORMULA.fullmatch(text)) else text


def read_code(cell: Any) -> str:
    """A SKU, barcode, location or lot, unless a spreadsheet took it for a number and cut it."""
    if isinstance(cell, str):
        lost_digits = _IS_SHORTENED.fullmatch(cell.strip()) is not None
    else:
        # Excel keeps 15 digits, and only 6 of a number that it once wrote to a CSV file.
        is_long = isinstance(cell, int | float) and cell >= 1e11
        lost_digits = is_long and (cell >= 1e15 or cell % 10**6 == 0)
    if lost_digits:
        message = _(
            "“%s” is a code that a spreadsheet turned into a number, losing digits. Format the"
            " column as text and enter the codes again, or ignore the column."
        )
        raise CellError(message % printable(cell), "map")
    return read_text(cell)


def read_identifier(cell: Any) -> str:
    """A code that is never a date, unlike a lot."""
    if isinstance(cell, datetime | time) or (isinstance(cell, str) and _IS_DATE.fullmatch(cell)):
        raise _became_a_date(cell)
    return read_code(cell)


def _became_a_date(cell: Any) -> CellError:
    message = _(
        "A spreadsheet turned this code into the date or time %s. Format the column as text"
        " and enter the code again. If it really is the code, put an apostrophe before it."
    )
    return CellError(message % _as_displayed(cell))


def read_lot(cell: Any) -> str:
    if isinstance(cell, str) and _IS_DAY.fullmatch(cell):
        raise _became_a_date(cell)
    text = read_code(cell)
    return "" if lookup_key(text) in ("", NO_LOT) else text


def read_sku(cell: Any) -> str:
    text = read_identifier(cell)
    if not text.replace("\u3000", " ").isprintable():
        message = _("“%s” has a line break or an invisible character. Retype it on one line.")
        raise CellError(message % printable(text))
    return text


def bare_digits(text: str) -> str:
    """The digits of a code that was formatted like a number; blank for any other text."""
    found = not text.isdigit() and _FORMATTED.fullmatch(to_half_width(text))
    return re.sub(r"\D", "", found[1]) if found else ""


def read_list(cell: Any) -> tuple[str, ...]:
    return _split(read_text(cell))


def read_barcodes(cell: Any) -> tuple[str, ...]:
    text = read_identifier(cell)
    if text.isascii() and text.isdigit():
        return (text,)
    if text.casefold() in BLANK_WORDS:
        return ()
    if digits := bare_digits(text):
        return (digits,)
    if _SPACED_LIST.fullmatch(text):
        return tuple(text.split())
    codes = _split(text)
    if len(codes) > 1 and not text.count('"'):
        for code in filter(_IS_SHORTENED.fullmatch, codes):
            read_code(code)
    return codes


def join_list(entries: Iterable[str]) -> str:
    """Several barcodes or aliases in one cell, as `_split` reads them."""
    return "; ".join(
        '"' + entry.replace('"', '""') + '"'
        if _NEEDS_QUOTES.search(entry)
        or _IS_SHORTENED.fullmatch(entry)
        or _SPACED_LIST.fullmatch(entry)
        or bare_digits(entry)
        or entry.casefold() in BLANK_WORDS
        else entry
        for entry in map(tidy, entries)
    )


def _split(text: str) -> tuple[str, ...]:
    entries = (quoted.replace('""', '"') or plain for quoted, plain in _ENTRY.findall(text))
    return tuple(filter(None, map(str.strip, entries)))


_YES = frozenset(
    {"true", "yes", "y", "t", "1", "-1", "active", "はい", "有効", "○", "〇", "◯", "✓", "✔"}
)
_NO = frozenset({"false", "no", "n", "f", "0", "inactive", "いいえ", "無効", "×", "✕", "廃番"})


def read_flag(cell: Any) -> bool | None:
    text = to_half_width(read_text(cell)).casefold().removesuffix(".0")
    if text and text not in _YES | _NO:
        raise CellError(_("“%s” is neither yes nor no. Write true or false.") % printable(cell))
    return text in _YES if text else None


def read_discontinued(cell: Any) -> bool | None:
    """A word that names the state means the same here as under "active"; yes and no do not."""
    text = to_half_width(read_text(cell)).casefold()
    if text in ("discontinued", "inactive", "廃番", "廃盤", "終売", "取扱終了", "無効"):
        return True
    return False if text in ("active", "current", "有効", "現行", "-") else read_flag(cell)


def _as_displayed(cell: Any) -> str:
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
