import re
from datetime import date, datetime
from decimal import Decimal

import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from inventory.models import Balance, Item
from inventory.spreadsheets.reading import workbook as _workbook
from inventory.spreadsheets.reading import xlsx
from tests.inventory.spreadsheets.helpers import (
    load,
    problem,
    stock,
    with_shared_texts,
    with_sheet_xml,
    workbook,
)

pytestmark = pytest.mark.django_db
HEADER = ["sku", "name", "location", "quantity"]
BOLT = ["B-1", "Bolt", "A-3", 12]


@pytest.mark.parametrize("epoch", [datetime(1899, 12, 30), CALENDAR_MAC_1904])
def test_typed_cells_are_read_as_they_are_displayed(epoch):
    def edit(sheet):
        sheet.parent.epoch = epoch
        sheet["A2"].number_format = "000000"

    day = date(2027, 3, 31)
    header = [*HEADER, "lot", "expires_on", "barcode", "active"]
    load(workbook(header, [4217, 100, 3, 0.1 + 0.2, day, day, 4901234567894, False], edit=edit))
    item = Item.objects.get()
    assert (item.name, item.barcode_list, item.active) == ("100", ["4901234567894"], False)
    assert stock() == {("004217", "3", "2027-03-31"): Decimal("0.3")}
    assert Balance.objects.get().expires_on == day


@pytest.mark.parametrize("cell", [4.9e12, 4901230000000, 12345678901234567890, date(2026, 3, 1)])
def test_a_code_that_excel_has_damaged_is_refused(cell):
    assert "Format the column as text" in problem(workbook(["sku", "name"], [cell, "x"])).message


def test_a_cell_that_is_merged_down_belongs_to_each_row():
    def edit(sheet):
        sheet.merge_cells("C2:C3")

    load(workbook(HEADER, BOLT, ["N-2", "Nut", None, 5], edit=edit))
    assert stock() == {("B-1", "A-3"): 12, ("N-2", "A-3"): 5}


def test_a_merged_quantity_is_not_counted_twice():
    data = workbook(HEADER, BOLT, ["B-1", "Bolt", "A-4"], edit=lambda s: s.merge_cells("D2:D3"))
    assert "merged" in problem(data).message


def test_a_formula_gives_its_stored_result_and_is_refused_without_one():
    data = workbook(HEADER, ["B-1", "Bolt", "A-3", "=3*4"])
    assert "no stored result" in problem(data).message
    load(
        with_sheet_xml(data, lambda xml: re.sub(rb"</f><v ?/>|</f><v></v>", b"</f><v>12</v>", xml))
    )
    assert stock() == {("B-1", "A-3"): 12}


def test_a_wrongly_stated_size_loses_no_rows():
    load(with_sheet_xml(workbook(HEADER, BOLT), lambda xml: xml.replace(b"A1:D2", b"A1:A1")))
    assert stock() == {("B-1", "A-3"): 12}


def test_the_sheet_with_the_table_is_found():
    def edit(sheet):
        sheet.parent.create_sheet("Read me", 0).append(["Item", "counted in March"])
        old = sheet.parent.create_sheet("Old")
        old.append(HEADER)
        old.sheet_state = "hidden"

    load(workbook([], [None, *HEADER], [None, *BOLT], edit=edit))
    assert stock() == {("B-1", "A-3"): 12}


def test_of_two_tables_the_user_chooses():
    def edit(sheet):
        april = sheet.parent.create_sheet("April")
        april.append(HEADER)
        april.append(["B-1", "Bolt", "A-3", 7])

    data = workbook(HEADER, BOLT, edit=edit)
    assert problem(data).option == "sheet"
    assert "“Sheet”, “April”" in problem(data, sheet="May").message
    load(data, sheet="april")
    assert stock() == {("B-1", "A-3"): 7}


def test_a_workbook_past_the_limits_is_refused_before_it_is_parsed(monkeypatch):
    data = workbook(HEADER, *[BOLT] * 50)
    monkeypatch.setattr(_workbook, "_value", None)
    monkeypatch.setattr(_workbook, "MAX_ROWS", 10)
    assert "rows" in problem(data).message
    monkeypatch.setattr(xlsx, "MAX_UNPACKED_MB", 1)
    assert "unpacks to more" in problem(with_sheet_xml(data, lambda xml: bytes(2**20))).message


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: with_sheet_xml(data, lambda xml: xml[:-40]),
        lambda data: with_sheet_xml(data, lambda xml: xml.replace(b"<v>12", b"<v>x")),
        lambda data: with_sheet_xml(data, lambda xml: b'<!DOCTYPE x [<!ENTITY a "b">]>' + xml),
    ],
)
def test_a_damaged_workbook_says_so(damage):
    assert "damaged" in problem(damage(workbook(HEADER, BOLT))).message


def with_last_cell(header, value, format):
    """`format` is a number format, or the number of one that is built into Excel."""

    def edit(sheet):
        sheet["D2"].number_format = format if isinstance(format, str) else "0"
        if isinstance(format, int):
            sheet["D2"]._style.numFmtId = format

    return workbook(["sku", "name", "quantity", header], ["B-1", "Bolt", 1, value], edit=edit)


MARCH_FIRST = 46447  # In 2027.


@pytest.mark.parametrize(
    ("format", "code"), [('"A-"0000', "A-0012"), ("0000_ ", "0012"), ("000;@", "012")]
)
def test_a_code_has_the_prefix_and_zeros_of_its_format(format, code):
    load(with_last_cell("location", 12, format))
    assert stock() == {("B-1", code): 1}


@pytest.mark.parametrize(
    ("format", "day"), [("mmm-yy", 31), ('[Red]yyyy"年"m"月"', 31), (55, 31), (31, 1), (14, 1)]
)
def test_an_expiry_that_is_shown_as_a_month_lasts_to_its_end(format, day):
    load(with_last_cell("expiry", MARCH_FIRST, format))
    assert Balance.objects.get().expires_on == date(2027, 3, day)


@pytest.mark.parametrize("format", ["d-mmm", 56])
@pytest.mark.parametrize("header", ["location", "lot", "expiry"])
def test_a_date_whose_year_excel_made_up_is_refused(header, format):
    assert "1-Mar" in problem(with_last_cell(header, MARCH_FIRST, format)).message


def test_hidden_rows_are_read_and_listed():
    def edit(sheet):
        sheet.row_dimensions[3].hidden = True

    [note] = load(workbook(HEADER, BOLT, ["N-2", "Nut", "A-3", 5], edit=edit)).notes
    assert note.endswith("were read too: 3.")
    assert len(stock()) == 2


@pytest.mark.parametrize(
    ("stored", "name"),
    [
        ("<t>PANEL_x005F_x1200_W</t>", "PANEL_x1200_W"),
        ("<t>Ax005F_B</t>", "Ax005F_B"),
        ("<t>Two_x000D_\nlines _xD83D__xDE00_</t>", "Two\nlines 😀"),
        ('<t>軍手</t><rPh sb="0" eb="2"><t>グンテ</t></rPh><phoneticPr fontId="1"/>', "軍手"),
        ("<r><rPr><b/></rPr><t>Hex </t></r>\n<r><t>bolt</t></r>", "Hex bolt"),
    ],
)
def test_text_is_read_as_excel_stores_it(stored, name):
    row = b'<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c></row>'
    load(with_shared_texts(f"<si><t>P-1</t></si><si>{stored}</si>".encode(), row))
    assert Item.objects.get().name == name


def test_rows_that_are_formatted_to_the_last_column_are_read():
    blanks = b'<c r="XFD2" s="0"/></row>'
    load(with_sheet_xml(workbook(HEADER, BOLT), lambda xml: xml.replace(b"</row>", blanks)))
    assert stock() == {("B-1", "A-3"): 12}
