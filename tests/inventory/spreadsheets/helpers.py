import csv
import io
import zipfile

import pytest
from openpyxl import Workbook

from inventory import ledger
from inventory.models import Balance, Item, Location, Via
from inventory.spreadsheets import files

ACTOR = ledger.Actor(None, via=Via.IMPORT)


def load(content, user=None, **options):
    data = content.encode() if isinstance(content, str) else content
    return files.apply_import(data, files.Options(**options), ledger.Actor(user, via=Via.IMPORT))


def problems(content, **options):
    before = everything()
    with pytest.raises(files.Refused) as refusal:
        load(content, **options)
    assert everything() == before
    return list(refusal.value.problems)


def problem(content, **options):
    [only] = problems(content, **options)
    return only


def export(format, **options):
    file = io.BytesIO()
    files.write_export(file, format, **options)
    return file.getvalue()


def exported_rows(**options):
    return list(csv.DictReader(io.StringIO(export("csv", **options).decode("utf-8-sig"))))


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def move(action, sku, quantity, **line):
    ledger.apply([ledger.Line(action, sku, quantity, **line)], ledger.Actor(None))


def stock():
    """{(sku, location[, lot]): quantity}"""
    return {
        tuple(filter(None, (b.item.sku, b.location.code, b.lot))): b.quantity
        for b in Balance.objects.filter(quantity__gt=0).select_related("item", "location")
    }


def everything():
    items = {
        item.sku: [
            *(getattr(item, name) for name in ledger.ITEM_FIELDS),
            item.barcode_list,
            item.alias_list,
            item.pack_list,
        ]
        for item in Item.objects.prefetch_related("barcodes", "aliases")
    }
    expiries = set(Balance.objects.filter(quantity__gt=0).values_list("lot", "expires_on"))
    locations = set(Location.objects.values_list("code", "parent__code", "sellable"))
    return items, stock(), expiries, locations


def workbook(*rows, edit=lambda sheet: None):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def with_sheet_xml(data, edit, part="sheet1.xml"):
    """The workbook with the XML of one part edited, as another program might have written it."""
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(data)) as source,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            content = source.read(name)
            target.writestr(name, edit(content) if name.endswith(part) else content)
    return file.getvalue()


def with_shared_texts(texts, rows):
    """A workbook as Excel writes it: `texts` are its <si> elements, which `rows` point at."""
    link = (
        b'<Relationship Id="texts" Target="sharedStrings.xml" Type="http://schemas.openxmlformats'
        b'.org/officeDocument/2006/relationships/sharedStrings"/></Relationships>'
    )
    data = with_sheet_xml(
        workbook(["sku", "name"]), lambda xml: xml.replace(b"</sheetData>", rows + b"</sheetData>")
    )
    data = with_sheet_xml(
        data, lambda xml: xml.replace(b"</Relationships>", link), "workbook.xml.rels"
    )
    file = io.BytesIO(data)
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", b"<sst>" + texts + b"</sst>")
    return file.getvalue()
