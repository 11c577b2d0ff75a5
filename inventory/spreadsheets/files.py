"""Importing and exporting a file."""

from ._export import FORMATS, write_export
from ._headers import FIELDS
from ._import import Moved, apply_import, preview_import
from ._options import MAX_FILE_MB, MAX_ROWS, Options, Progress
from ._problems import Problem, Refused
from ._report import Report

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
    "apply_import",
    "preview_import",
    "write_export",
]
