"""Figures for the whole inventory, kept exact by triggers: no scan, no cache, no worker needed."""

from inventory.summary.read import Summary, Totals, summary, totals, values_in_use

__all__ = ["Summary", "Totals", "summary", "totals", "values_in_use"]
