"""Runs of phases, and the control flow that a whole crew follows. The table lists every phase."""

from collections.abc import Callable

from ..language import collectives as c
from ..language import syntax as s
from ..language.ctype import INT, element_of
from . import expressions as e
from . import objects, outputs, tiles, warps
from .crew import RANK, Crew, absorb, barrier, offer, partner, uniform
from .scope import Unavailable
from .statements import DEEPEST_LOOP, block


def phases(crew: Crew, count: int) -> s.Block:
    """At times the threads work alone after a phase."""
    body: s.Block = ()
    while count:
        try:
            body += crew.random.choices(list(PHASES), list(PHASES.values()))[0](crew)
        except Unavailable:
            continue
        count -= 1
        if crew.draft.chance(0.4):
            body += block(crew.scope, crew.random.randint(1, 3))
    return body


def block_vote(crew: Crew, outcome: s.Var, names: tuple[str, ...]) -> s.Assign:
    condition = e.condition(crew.scope, rare=crew.draft.chance(0.5))
    return s.Assign(outcome, s.Collective(INT, crew.random.choice(names), (condition,)))


def branch(crew: Crew) -> s.Block:
    """On a uniform integer, or on a vote."""
    start: s.Block = ()
    choice = uniform(crew)
    if crew.draft.chance(0.5):
        choice = crew.draft.variable(INT, "n")
        start = (block_vote(crew, choice, (c.BLOCK_COUNT, c.BLOCK_AND, c.BLOCK_OR)),)
    odd = e.compare(e.binary(choice, "%", e.number(2)), "==", e.number(crew.random.randrange(2)))
    return (*start, s.If(odd, phases(crew, 1), phases(crew, crew.random.randrange(2))))


def loop(crew: Crew) -> s.Block:
    """A vote may end it early."""
    if crew.scope.loops >= DEEPEST_LOOP - 1:
        raise Unavailable
    counter = crew.draft.variable(INT, "i")
    inside = crew.in_loop(counter)
    body = phases(inside, crew.random.randint(1, 2))
    if crew.draft.chance(0.25):
        outcome = crew.draft.variable(INT, "n")
        done = s.If(e.compare(e.binary(outcome, "%", e.number(3)), "==", e.number(0)), (s.Break(),))
        body += block_vote(inside, outcome, (c.BLOCK_COUNT, c.BLOCK_OR)), done
    ends = e.number(crew.random.randint(2, 3)), e.binary(uniform(crew), "+", e.number(1))
    return (objects.count_up(counter, crew.random.choice(ends), body),)


def call(crew: Crew) -> s.Block:
    """A callee takes a free tile, the crew's count, a uniform integer and its own arguments."""
    if not crew.callees:
        raise Unavailable
    callee = crew.random.choice(crew.callees)
    tile = tiles.new_tile(crew, element_of(callee.parameters[0].type))
    own = (objects.value(crew.scope, var.type) for var in callee.parameters[3:])
    invocation = s.Call(callee.result, callee.name, (tile, crew.count, uniform(crew), *own))
    result = crew.draft.variable(callee.result, "t")
    crew.draft.called.add(callee.name)
    return s.Assign(result, invocation), absorb(crew, result)


def dismiss(crew: Crew) -> s.Block:
    """The threads of highest rank return."""
    if not crew.finish:
        raise Unavailable
    halved = e.binary(e.binary(crew.count, "+", e.number(1)), "/", e.number(2))
    fewer = e.binary(
        crew.count, "-", e.binary(e.binary(uniform(crew), "+", e.number(1)), "%", crew.count)
    )
    leave = s.If(e.compare(RANK, ">=", crew.count), crew.finish)
    return s.Assign(crew.count, crew.random.choice((halved, fewer))), leave, *phases(crew, 1)


def disband(crew: Crew) -> s.Block:
    """Any of the threads return, so no phase can follow. The rest exchange once more."""
    kind = crew.draft.real_type()
    tile = tiles.new_tile(crew, kind)
    leave = s.If(e.condition(crew.scope, rare=True), crew.finish)
    update = tiles.combine(crew, tiles.at(tile, RANK), offer(crew, kind))
    use = absorb(crew, tiles.at(tile, partner(crew)))
    return tiles.publish(crew, tile), barrier(), leave, update, barrier(), use


PHASES: dict[Callable[[Crew], s.Block], int] = {
    tiles.exchange: 8,
    tiles.gather: 3,
    tiles.tree: 5,
    tiles.scan: 4,
    tiles.histogram: 5,
    tiles.broadcast: 4,
    tiles.within_warp: 4,
    tiles.slices: 6,
    warps.shuffle: 9,
    warps.masked_shuffle: 4,
    warps.ladder: 6,
    warps.vote: 3,
    outputs.grid_sum: 4,
    outputs.visit: 5,
    branch: 7,
    loop: 14,
    call: 8,
    dismiss: 5,
}
