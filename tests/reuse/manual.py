import re

from tests.servers import ROOT

MANUAL = (ROOT / "docs" / "endpoint.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^## (.+)\n((?s:.*?))(?=^## |\Z)", MANUAL, re.MULTILINE))


def examples(section):
    """Each example's code, by the file that its first line names."""
    return dict(re.findall(r"```python\n# (\S+)\n(.*?)```", SECTIONS[section], re.DOTALL))


def table(section):
    """The cells of each row, without the heading."""
    rows = [line for line in SECTIONS[section].splitlines() if line.startswith("| ")]
    return [[cell.strip() for cell in row.strip("|").split("|")] for row in rows[1:]]
