"""Runs the threads of a block together: each until it has to wait, and then those that have met."""

from collections.abc import Sequence

from ..language import collectives as c
from .collectives import results
from .dual import Unfair
from .interpreter import Running, Wait
from .memory import Value
from .races import Clocks


def party(rank: int, waiting: dict[int, Wait]) -> list[int]:
    """The threads that this one waits for, and itself. Those that have returned don't count."""
    if waiting[rank].name in c.OF_BLOCK:
        return list(waiting)
    mask = waiting[rank].arguments[0]
    assert isinstance(mask, int)
    if not mask >> rank % c.WARP & 1:
        raise Unfair("a mask leaves out its own lane")
    warp = (other for other in waiting if other // c.WARP == rank // c.WARP)
    return [other for other in warp if mask >> other % c.WARP & 1]


def next_meeting(waiting: dict[int, Wait]) -> list[int]:
    for rank, wait in waiting.items():
        ranks = party(rank, waiting)
        if all(waiting[other].path == wait.path for other in ranks):
            if wait.name not in c.OF_BLOCK and any(
                waiting[other].arguments[0] != wait.arguments[0] for other in ranks
            ):
                raise Unfair("masks that don't match")
            return ranks
    raise Unfair("threads wait at different places")


def run_block(threads: Sequence[Running[Value]], first: int, clocks: Clocks) -> list[Value]:
    """Returns the threads' results. `first` is the number of the first in the grid."""
    returned: list[Value] = [None] * len(threads)
    ready: dict[int, Value] = dict.fromkeys(range(len(threads)))
    waiting: dict[int, Wait] = {}
    while True:
        for rank, value in ready.items():
            clocks.running = first + rank
            try:
                waiting[rank] = threads[rank].send(value)
            except StopIteration as end:
                returned[rank] = end.value
        if not waiting:
            return returned
        ranks = next_meeting(waiting)
        name = waiting[ranks[0]].name
        if name in c.BARRIERS:
            clocks.meet([first + rank for rank in ranks])
        ready = results(name, {rank: waiting.pop(rank).arguments for rank in ranks})
