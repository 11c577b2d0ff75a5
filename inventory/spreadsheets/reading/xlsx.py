"""The parts of an xlsx file, read within limits on memory and time.

openpyxl cannot be used for this. It builds each row whole, however many cells it has, and its
streaming mode leaves out merged cells and hidden rows and unescapes shared text twice.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element
from xml.parsers import expat

from defusedxml.ElementTree import fromstring
from django.utils.translation import gettext as _
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

from inventory.spreadsheets.options import (
    COLUMNS_IN_A_SHEET,
    MAX_COLUMNS,
    MAX_EMPTY_CELLS,
    MAX_UNPACKED_MB,
    ROWS_IN_A_SHEET,
)
from inventory.spreadsheets.problems import Problem, Refused
from inventory.spreadsheets.reading.grid import too_many_columns, too_many_rows

# Limits that no workbook of stock comes near. Each stops a small file from filling the memory.
_MAX_SMALL_PART_BYTES = 16 * 2**20
_MAX_SMALL_PART_TAGS = 500_000
_MAX_TEXTS = 3_000_000
_MAX_TEXT_LENGTH = 2**17
_MAX_MERGED_AREAS = 500_000
_MAX_DEPTH = 50
_MAX_BYTES_WITHOUT_A_TAG = 2**20

_CHUNK_BYTES = 2**15
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_ROW_WITH_VALUES = re.compile(rb"</(?:\w+:)?(?:v|is)></(?:\w+:)?c>(?:<[^<>]*/>)*</(?:\w+:)?row>")
_TRUE = ("1", "true")


class SheetEntry(NamedTuple):
    title: str
    path: str
    visible: bool


class Style(NamedTuple):
    format_id: int = 0
    format: str = "General"
    quote_prefix: bool = False


@dataclass(slots=True)
class Cell:
    """A cell that has a value or a formula."""

    column: int  # From 0.
    type: str  # As the file has it: "n" for a number, "b", "d" and so on.
    style: Style
    text: str = ""


class Archive:
    """A workbook's sheets, styles and shared texts."""

    def __init__(self, data: bytes) -> None:
        self.zip = zipfile.ZipFile(io.BytesIO(data))
        # zipfile never unpacks more than the size that an entry states.
        if sum(entry.file_size for entry in self.zip.infolist()) > MAX_UNPACKED_MB * 2**20:
            raise _too_much_text()
        # These are shared by all that is read, since many sheets and cells can point at one part.
        self.empty_cells_left = MAX_EMPTY_CELLS
        self.characters_left = MAX_UNPACKED_MB * 2**20
        self.bytes_left = 3 * MAX_UNPACKED_MB * 2**20

        path, *_others = self._linked("")["officeDocument"].values()
        book, parts = self._small_part(path), self._linked(path)
        in_1904 = any(e.get("date1904") in _TRUE for e in book.iterfind("{*}workbookPr"))
        self.epoch = CALENDAR_MAC_1904 if in_1904 else CALENDAR_WINDOWS_1900
        self.sheets = [
            SheetEntry(sheet.get("name", ""), path, sheet.get("state", "visible") == "visible")
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            for name, link in sheet.items()
            if name.endswith("}id") and (path := parts["worksheet"].get(link, ""))
        ]
        self.styles: dict[str | None, Style] = {}
        self.texts: list[str] = []
        if styles := list(parts.get("styles", {}).values()):
            self.styles = _styles(self._small_part(styles[0]))
        if texts := list(parts.get("sharedStrings", {}).values()):
            self.texts = _TextsReader(self, texts[0]).read()

    def estimate_rows(self, sheet: SheetEntry) -> int:
        """Count the rows that have values, far faster than parsing. It may miss a few."""
        with self.zip.open(sheet.path) as source:
            chunks = iter(lambda: source.read(2**20), b"")
            return sum(len(_ROW_WITH_VALUES.findall(chunk)) for chunk in chunks)

    def _linked(self, path: str) -> dict[str, dict[str, str]]:
        """The paths of the parts that a part links to, by kind and then by the link's id."""
        folder, name = posixpath.split(path)
        parts: dict[str, dict[str, str]] = {}
        for link in self._small_part(posixpath.join(folder, "_rels", f"{name}.rels")):
            target = posixpath.normpath(posixpath.join(folder, link.attrib["Target"]))
            kind = link.attrib["Type"].rpartition("/")[2]
            parts.setdefault(kind, {})[link.attrib["Id"]] = target.lstrip("/")
        return parts

    def _small_part(self, path: str) -> Element:
        if self.zip.getinfo(path).file_size > _MAX_SMALL_PART_BYTES:
            raise too_complex()
        xml = self.zip.read(path)
        if xml.count(b"<") > _MAX_SMALL_PART_TAGS:
            raise too_complex()
        return fromstring(xml, forbid_dtd=True)


def _styles(root: Element) -> dict[str | None, Style]:
    """By the value of a cell's `s` attribute."""
    formats = BUILTIN_FORMATS | {
        int(element.attrib["numFmtId"]): element.get("formatCode", "")[:255]
        for element in root.iterfind("{*}numFmts/{*}numFmt")
    }
    styles: dict[str | None, Style] = {}
    for index, element in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        number, quoted = int(element.get("numFmtId", 0)), element.get("quotePrefix") in _TRUE
        styles[str(index)] = Style(number, formats.get(number, "General"), quoted)
    return styles


class _PartReader:
    """Parses a large part a chunk at a time, and gathers the text of its `t` and `v` elements."""

    def __init__(self, archive: Archive, path: str) -> None:
        self.archive, self._path = archive, path
        self._open: list[str] = []
        self._text = ""
        self._in_text = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        pass

    def end(self, tag: str) -> None:
        raise NotImplementedError

    def take_text(self) -> str:
        text, self._text = self._text, ""
        if "_x" in text:
            text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
            # An emoji is escaped as two halves.
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        return text

    def parse(self) -> Iterator[None]:
        """Pauses after each chunk."""
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = _refuse_doctype
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._add_text
        archive, done = self.archive, 0
        with archive.zip.open(self._path) as source:
            while chunk := source.read(_CHUNK_BYTES):
                parser.Parse(chunk)
                done += len(chunk)
                archive.bytes_left -= len(chunk)
                # expat reads an unfinished tag again from its start with each chunk.
                unparsed = done - max(parser.CurrentByteIndex, 0)
                if unparsed > _MAX_BYTES_WITHOUT_A_TAG or archive.bytes_left < 0:
                    raise too_complex()
                if archive.empty_cells_left < 0:
                    raise _too_many_empty_cells()
                yield
        parser.Parse(b"", True)
        yield

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2] if ":" in name else name
        self._open.append(tag)
        if len(self._open) > _MAX_DEPTH:
            raise too_complex()
        # Every element counts as empty, until a value turns up and gives its elements back.
        self.archive.empty_cells_left -= 1
        # rPh is the reading that Japanese Excel stores beside typed kanji.
        self._in_text = tag == "v" or (tag == "t" and "rPh" not in self._open)
        if not self._in_text:
            self.start(tag, attributes)

    def _end(self, name: str) -> None:
        tag = self._open.pop()
        if self._in_text:
            self._in_text = False
        else:
            self.end(tag)

    def _add_text(self, text: str) -> None:
        if self._in_text:
            self._text += text
            if len(self._text) > _MAX_TEXT_LENGTH:
                raise too_complex()


class _TextsReader(_PartReader):
    def read(self) -> list[str]:
        self._texts: list[str] = []
        for _chunk in self.parse():
            if len(self._texts) > _MAX_TEXTS:
                raise too_complex()
        return self._texts

    def end(self, tag: str) -> None:
        if tag == "si":
            self._texts.append(text := self.take_text())
            if text:
                self.archive.empty_cells_left += 5  # si, t, and up to three for a reading.


class SheetReader(_PartReader):
    """Iterates over the number and cells of each row that has any."""

    def __init__(
        self, archive: Archive, sheet: SheetEntry, last_row: int = ROWS_IN_A_SHEET
    ) -> None:
        super().__init__(archive, sheet.path)
        self._last_row = last_row
        self.hidden_rows: set[int] = set()
        self.merged_areas: list[str] = []
        self._finished: list[tuple[int, list[Cell]]] = []
        self._number = 0
        self._cells: list[Cell] = []
        self._column = -1
        self._attributes: dict[str, str] = {}
        self._has_formula = False

    def __iter__(self) -> Iterator[tuple[int, list[Cell]]]:
        for _chunk in self.parse():
            yield from (row for row in self._finished if row[0] <= self._last_row)
            self._finished = []
            if self._number > self._last_row:
                return

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "c":
            letters = attributes.get("r", "").rstrip("0123456789")
            column = column_index_from_string(letters) - 1 if letters else self._column + 1
            if column >= COLUMNS_IN_A_SHEET:
                raise too_many_columns(self._number)
            if column <= self._column:
                raise ValueError("Cells are out of order.")
            self._column, self._attributes = column, attributes
            self._text, self._has_formula = "", False
        elif tag == "f":
            self._has_formula = True
        elif tag == "row":
            number = int(float(attributes.get("r", self._number + 1)))
            if number > ROWS_IN_A_SHEET:
                raise too_many_rows()
            if number <= self._number:
                raise ValueError("Rows are out of order.")
            self._number, self._column = number, -1
            if attributes.get("hidden") in _TRUE:
                self.hidden_rows.add(number)
        elif tag == "mergeCell":
            self.merged_areas.append(attributes["ref"])
            if len(self.merged_areas) > _MAX_MERGED_AREAS:
                raise too_complex()

    def end(self, tag: str) -> None:
        if tag == "c" and (self._text or self._has_formula):
            self._add_cell()
        elif tag == "row" and self._cells:
            self._finished.append((self._number, self._cells))
            self._cells = []

    def _add_cell(self) -> None:
        archive, type, text = self.archive, self._attributes.get("t", "n"), self.take_text()
        if type == "s" and text:
            text = archive.texts[int(text)]
        if self._column >= MAX_COLUMNS:
            # A sheet whose top alone is read may be as wide as it likes: it may not be chosen.
            if text and self._last_row == ROWS_IN_A_SHEET:
                raise too_many_columns(self._number)
            return
        archive.empty_cells_left += 3  # c, v, and one of f or is.
        archive.characters_left -= len(text)
        if archive.characters_left < 0:
            raise _too_much_text()
        style = archive.styles.get(self._attributes.get("s", "0"), _PLAIN)
        self._cells.append(Cell(self._column, type, style, text))


_PLAIN = Style()


def _refuse_doctype(*declaration: object) -> None:
    raise ValueError("A workbook has no DOCTYPE, whose entities could expand without limit.")


def _too_much_text() -> Refused:
    message = _("The workbook unpacks to more than %s MB. Split it, or save it as CSV.")
    return Refused(Problem(message % MAX_UNPACKED_MB))


def _too_many_empty_cells() -> Refused:
    message = _(
        "The workbook has more than %s empty cells. Delete the unused rows and columns, or save"
        " it as CSV."
    )
    return Refused(Problem(message % f"{MAX_EMPTY_CELLS:,}"))


def too_complex() -> Refused:
    message = _(
        "The workbook has too many sheets, styles, texts or merged cells, or a cell that is too"
        " long. Copy the table into a new workbook, or save it as CSV."
    )
    return Refused(Problem(message))
