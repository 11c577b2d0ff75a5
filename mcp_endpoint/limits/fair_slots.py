"""A semaphore that is shared fairly between parties, however many calls each of them sends."""

from collections import Counter, deque
from collections.abc import Hashable
from threading import Lock


class FairSlots:
    """A freed slot goes to the waiting party that holds the fewest. Equals take turns.

    No party gets the last quarter of the slots, or its slow calls could keep everyone else out.
    The party `None` stands for callers who cannot be told apart, and may have them all.
    """

    def __init__(self, count: int) -> None:
        self._free = count
        self._most_for_one = count - count // 4
        self._held: Counter[Hashable] = Counter()
        # Each waiter blocks on a lock of its own, which is released to hand it a slot.
        self._waiting: dict[Hashable, deque[Lock]] = {}
        self._lock = Lock()

    def acquire(self, party: Hashable, seconds: float) -> bool:
        with self._lock:
            if self._free and self._may_have_more(party):
                self._count(party, 1)
                return True
            turn = Lock()
            turn.acquire()
            self._waiting.setdefault(party, deque()).append(turn)
        if turn.acquire(timeout=max(seconds, 0)):
            return True
        with self._lock:
            if not turn.locked():
                return True  # The slot came just as the time ran out.
            self._waiting[party].remove(turn)
            if not self._waiting[party]:
                del self._waiting[party]
            return False

    def release(self, party: Hashable) -> None:
        with self._lock:
            self._count(party, -1)
            self._hand_on()

    def transfer(self, party: Hashable, to: Hashable) -> bool:
        """Count a held slot as another party's. False if that one has all that it may."""
        with self._lock:
            if not self._may_have_more(to):
                return False
            self._count(party, -1)
            self._count(to, 1)
            self._hand_on()
            return True

    def _hand_on(self) -> None:
        parties = [each for each in self._waiting if self._may_have_more(each)]
        if not (parties and self._free):
            return
        chosen = min(parties, key=self._held.__getitem__)
        queue = self._waiting.pop(chosen)
        self._count(chosen, 1)
        queue.popleft().release()
        if queue:
            self._waiting[chosen] = queue  # Now last in the order.

    def _may_have_more(self, party: Hashable) -> bool:
        return party is None or self._held[party] < self._most_for_one

    def _count(self, party: Hashable, change: int) -> None:
        self._free -= change
        self._held[party] += change
        if not self._held[party]:
            del self._held[party]
