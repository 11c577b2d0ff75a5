"""Figures for the whole inventory, kept exact by triggers: no scan, no cache, no worker needed."""

from ._read import Summary, Totals, summary, totals
from ._triggers import fold, install_totals

__all__ = ["Summary", "Totals", "fold", "install_totals", "summary", "totals"]
