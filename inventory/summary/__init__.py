"""Figures for the whole inventory, kept exact by triggers: no scan, no cache, no worker needed."""

from ._measures import suggested_quantity
from ._read import Summary, Totals, summary, totals, values_in_use
from ._triggers import fold, install_totals

__all__ = [
    "Summary",
    "Totals",
    "fold",
    "install_totals",
    "suggested_quantity",
    "summary",
    "totals",
    "values_in_use",
]
