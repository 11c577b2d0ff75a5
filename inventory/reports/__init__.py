"""The stock reports: `report(kind, **filters)` gives a page of rows, with totals over all pages."""

from ._report import KINDS, Report, ReportError, report
from ._selection import end_of, start_of

__all__ = ["KINDS", "Report", "ReportError", "end_of", "report", "start_of"]
