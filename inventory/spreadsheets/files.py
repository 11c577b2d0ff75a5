"""Importing and exporting a file."""

from inventory.spreadsheets.apply import StalePreviewError, apply_import, preview_import
from inventory.spreadsheets.export import FORMATS, write_export
from inventory.spreadsheets.headers import FIELDS
from inventory.spreadsheets.importing.report import Report
from inventory.spreadsheets.options import MAX_FILE_MB, MAX_ROWS, Options, Progress
from inventory.spreadsheets.problems import Problem, Refused

Moved = StalePreviewError  # Its name in the first release.

__all__ = [
    "FIELDS",
    "FORMATS",
    "MAX_FILE_MB",
    "MAX_ROWS",
    "Moved",
    "Options",
    "Problem",
    "Progress",
    "Refused",
    "Report",
    "StalePreviewError",
    "apply_import",
    "preview_import",
    "write_export",
]
