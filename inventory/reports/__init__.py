"""The stock reports: `report(kind, **filters)` gives a page of rows, with totals over all pages."""

from ._report import KINDS, Report, ReportError, report

__all__ = ["KINDS", "Report", "ReportError", "report"]
