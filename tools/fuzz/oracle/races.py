"""Memory that several threads see, with vector clocks to reject every data race.

The verdict doesn't depend on the order in which the oracle happens to run the threads. A thread
that returns passes no barrier, so what it did after its last one is ordered with nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from .dual import Unfair
from .memory import Access, Slot, Storage

CONFLICTS = {
    Access.READ: (Access.WRITE, Access.ADD),
    Access.WRITE: (Access.READ, Access.WRITE, Access.ADD),
    Access.ADD: (Access.READ, Access.WRITE),
}


class Clocks:
    """`known[a][b]` is the last of thread b's stretches between barriers that a comes after."""

    def __init__(self, threads: int) -> None:
        self.known = [[int(a == b) for b in range(threads)] for a in range(threads)]
        self.running = 0

    def meet(self, threads: Sequence[int]) -> None:
        joined = [max(times) for times in zip(*(self.known[t] for t in threads), strict=True)]
        for thread in threads:
            self.known[thread] = joined.copy()
            self.known[thread][thread] += 1


class CommonStorage(Storage):
    """An object in global or shared memory."""

    def __init__(self, slots: list[Slot], clocks: Clocks) -> None:
        super().__init__(slots)
        self.clocks = clocks
        self.accesses = Counter[int]()
        # For each slot and kind of access, when each thread last made one.
        self.latest = defaultdict[tuple[int, Access], dict[int, int]](dict)

    def access(self, start: int, count: int, kind: Access) -> None:
        thread = self.clocks.running
        known = self.clocks.known[thread]
        for offset in range(start, start + count):
            self.accesses[offset] += 1
            for conflict in CONFLICTS[kind]:
                for other, time in self.latest[offset, conflict].items():
                    if time > known[other]:
                        raise Unfair("a data race")
            self.latest[offset, kind][thread] = known[thread]
