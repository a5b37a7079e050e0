"""Phases in which threads reach into each other's parts of the outputs in global memory.

In a program whose threads cooperate, a thread's own code sees only the first SPAN elements of its
part. The last is for atomic sums by the whole grid, which no barrier could order.
"""

from ..language import syntax as s
from ..language.ctype import INT, Pointer
from ..language.entry import SPAN, THREAD_NUMBER
from . import expressions as e
from .crew import RANK, Crew, absorb, barrier, partner
from .scope import Unavailable
from .tiles import at, summand

NUMBER = s.Coordinate(INT, THREAD_NUMBER)


def element(crew: Crew, owner: s.Expr, index: s.Expr) -> s.Index:
    if not crew.outputs:
        raise Unavailable
    output = crew.random.choice(crew.outputs)
    assert isinstance(output.type, Pointer)
    return at(output, e.binary(e.binary(owner, "*", e.number(output.type.length)), "+", index))


def grid_sum(crew: Crew) -> s.Block:
    owner = e.binary(e.index(crew.scope, SPAN), "%", s.Threads(INT))
    place = element(crew, owner, e.number(SPAN))
    add = s.AtomicAdd(place, summand(crew, place.type))
    return (s.If(e.condition(crew.scope), (add,)) if crew.draft.chance(0.3) else add,)


def visit(crew: Crew) -> s.Block:
    """Between two barriers, reads an element of another thread in the block, or adds to it."""
    owner, index = (crew.draft.variable(INT, "n") for _ in range(2))
    place = element(crew, owner, index)
    held = crew.draft.variable(place.type, "t")
    start = (
        s.Assign(owner, e.binary(e.binary(NUMBER, "-", RANK), "+", partner(crew))),
        s.Assign(index, e.index(crew.scope, SPAN)),
    )
    if crew.draft.chance(0.5):
        return (*start, barrier(), s.Assign(held, place), barrier(), absorb(crew, held))
    term = s.Assign(held, summand(crew, place.type))
    return (*start, term, barrier(), s.AtomicAdd(place, held), barrier())
