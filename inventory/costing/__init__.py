"""What stock is worth, as a pure function of its movements. Nothing here knows the database.

Quantities and unit costs are integers of ten-thousandths, so a value, their product, is an integer
of hundred-millionths. None is a cost or a value that is not known.
"""

from inventory.costing.methods import METHODS, Pool
from inventory.costing.replay import CostHistory, Entry, Replay
from inventory.costing.rounding import VALUE_PLACES, share, split

__all__ = ["METHODS", "VALUE_PLACES", "CostHistory", "Entry", "Pool", "Replay", "share", "split"]
