"""What a change to stock, or an undo, gives back."""

from dataclasses import dataclass, field

from inventory.ledger.storage.item_stock import Shortfall
from inventory.ledger.worth import Worth
from inventory.models import Change, Edit, Hold, Movement


@dataclass(frozen=True)
class Applied:
    change: Change
    movements: list[Movement]
    warnings: list[str]
    edits: list[Edit] = field(default_factory=list)
    worth: Worth = field(default_factory=Worth)
    #: The holds that it fulfilled or edited, as they are afterwards.
    holds: list[Hold] = field(default_factory=list)
    #: The reservations that a block leaves short.
    short: list[Shortfall] = field(default_factory=list)
    #: Facts to pass on that, unlike warnings, call for no second look.
    notes: list[str] = field(default_factory=list)
    #: The ids of earlier changes that this one seems to repeat.
    repeats: list[int] = field(default_factory=list)
