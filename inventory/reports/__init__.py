"""The stock reports: `report(kind, **filters)` gives a page of rows, with totals over all pages."""

from inventory.reports.kinds import KINDS, Report, ReportError, report

__all__ = ["KINDS", "Report", "ReportError", "report"]
