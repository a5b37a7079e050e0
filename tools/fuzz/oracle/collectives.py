"""What a barrier, a vote or a shuffle gives each of the threads that meet at it."""

from ..language import collectives as c
from .dual import Unfair
from .memory import Value


def source_lane(name: str, lane: int, by: int, width: int) -> int:
    if width not in c.WIDTHS or by < 0 or (by >= c.WARP and name != c.SHUFFLE):
        raise Unfair("a shuffle's operand is out of range")
    first = lane - lane % width
    sources = {c.SHUFFLE: first + by % width, c.UP: lane - by, c.DOWN: lane + by, c.XOR: lane ^ by}
    # Only a butterfly may reach into an earlier group of lanes.
    lowest = 0 if name == c.XOR else first
    return sources[name] if lowest <= sources[name] < first + width else lane


def shuffled(name: str, rank: int, given: dict[int, list[Value]]) -> Value:
    """The value from a lane that takes no part is indeterminate."""
    _, _, by, width = given[rank]
    assert isinstance(by, int) and isinstance(width, int)
    lane = rank % c.WARP
    source = given.get(rank - lane + source_lane(name, lane, by, width))
    return source[1] if source else None


def voted(name: str, given: dict[int, list[Value]]) -> int:
    ayes = [rank for rank, arguments in given.items() if arguments[-1]]
    match name:
        case c.BLOCK_COUNT:
            return len(ayes)
        case c.BLOCK_AND | c.WARP_ALL:
            return int(len(ayes) == len(given))
        case c.BLOCK_OR | c.WARP_ANY:
            return int(bool(ayes))
    assert name == c.BALLOT
    lanes = sum(1 << rank % c.WARP for rank in ayes)
    return lanes - 2**32 if lanes >= 2**31 else lanes  # programs keep it in an int


def results(name: str, given: dict[int, list[Value]]) -> dict[int, Value]:
    """`given` holds the threads' arguments. Both go by rank in the block."""
    if name in c.SHUFFLES:
        return {rank: shuffled(name, rank, given) for rank in given}
    if name in (c.BLOCK_BARRIER, c.WARP_BARRIER):
        return dict.fromkeys(given)
    return dict.fromkeys(given, voted(name, given))
