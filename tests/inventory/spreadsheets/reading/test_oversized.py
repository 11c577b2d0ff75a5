"""Small files that unpack to too much. The command reads each under a cap on memory and time."""

import os
import subprocess
import sys

import pytest

from tests.inventory.spreadsheets.helpers import with_shared_texts, with_sheet_xml, workbook
from tests.servers import ROOT

MAX_BYTES = 600 * 2**20
MAX_CPU_SECONDS = 30
CAPPED = f"""
import resource, runpy, sys
resource.setrlimit(resource.RLIMIT_DATA, ({MAX_BYTES}, {MAX_BYTES}))
resource.setrlimit(resource.RLIMIT_CPU, ({MAX_CPU_SECONDS}, {MAX_CPU_SECONDS}))
sys.argv = ["manage.py", "import_inventory", "--dry-run", sys.argv[1]]
runpy.run_path("manage.py", run_name="__main__")
"""
COMPLEX = "too many sheets, styles, texts or merged cells"


def inserted(xml, before=b"</sheetData>", part="sheet1.xml"):
    data = workbook(["sku", "name", "lot"], ["A", "a", "L"])
    return with_sheet_xml(data, lambda old: old.replace(before, xml + before), part)


def merged_to_the_last_row():
    last = b'<row r="1000000"><c><v>1</v></c></row></sheetData><mergeCells>'
    areas = b"".join(b'<mergeCell ref="%c2:%c1000000"/>' % (c, c) for c in b"ABC")
    return with_sheet_xml(
        inserted(b""), lambda xml: xml.replace(b"</sheetData>", last + areas + b"</mergeCells>")
    )


FILES = {
    "one row of empty cells": (
        lambda: inserted(b"<row>" + b"<c/>" * 20_000_000 + b"</row>"),
        "more than 200 columns",
    ),
    "many rows of empty cells": (
        lambda: inserted((b"<row>" + b"<c/>" * 16_000 + b"</row>") * 1250),
        "empty cells",
    ),
    "one cell over and over": (
        lambda: inserted(b"<row>" + b'<c r="A3"><v>1</v></c>' * 2_000_000 + b"</row>"),
        "damaged",
    ),
    "a far row": (lambda: inserted(b'<row r="2000000000"/>'), "more than 200,000 rows"),
    "deep nesting": (lambda: inserted(b"<a>" * 20_000_000), COMPLEX),
    "one long tag": (lambda: inserted(b'<row a="' + b"x" * 100_000_000 + b'"/>'), COMPLEX),
    "one long text": (
        lambda: with_shared_texts(b"<si><t>" + b"x" * 100_000_000 + b"</t></si>", b""),
        COMPLEX,
    ),
    "one text in every cell": (
        lambda: with_shared_texts(
            b"<si><t>" + b"x" * 30_000 + b"</t></si>",
            (b"<row>" + b'<c t="s"><v>0</v></c>' * 200 + b"</row>") * 5000,
        ),
        "unpacks to more",
    ),
    "styles": (lambda: inserted(b"<xf/>" * 3_000_000, b"</cellXfs>", "styles.xml"), COMPLEX),
    "merged cells": (merged_to_the_last_row, COMPLEX),
    "one CSV row of empty cells": (
        lambda: b"sku,name\nA,a" + b"," * 50_000_000,
        "more than 200 columns",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_DATA caps all memory only on Linux")
@pytest.mark.parametrize(("make", "cause"), FILES.values(), ids=FILES)
def test_it_is_refused_within_the_caps(tmp_path, make, cause):
    path = tmp_path / "stock"
    path.write_bytes(make())
    environment = os.environ | {
        "INVENTORY_DATA_DIR": str(tmp_path),
        "DJANGO_SETTINGS_MODULE": "config.settings",
        "DATABASE_URL": "",
    }

    done = subprocess.run(
        [sys.executable, "-c", CAPPED, path],
        cwd=ROOT,
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
    )

    assert done.stderr.startswith("CommandError: Nothing was imported."), done.stderr[-500:]
    assert cause in done.stderr
