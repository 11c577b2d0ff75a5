"""The stock reports: `report(kind, **filters)` gives a page of rows, with totals over all pages."""

from inventory.reports.kinds import KINDS, PERMISSIONS, Report, ReportError, report

__all__ = ["KINDS", "PERMISSIONS", "Report", "ReportError", "report"]
