"""The threads of a block that work together, and the pieces that all their phases are made of."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from random import Random

from ..language import collectives as c
from ..language import syntax as s
from ..language.ctype import INT, VOID, Type
from ..language.entry import SPAN, THREAD_RANK
from . import expressions as e
from .scope import Draft, Scope

RANK = s.Coordinate(INT, THREAD_RANK)
ALL_LANES = e.number(c.ALL_LANES)


@dataclass(frozen=True)
class Crew:
    """At this place, just the threads of rank below `count` are left, and all of them come by."""

    scope: Scope  # has no exits, so that no thread skips a phase
    size: int  # of a whole block
    count: s.Var
    uniforms: tuple[s.Expr, ...]  # each is in [0, SPAN), and the same for the whole block
    repeats: bool  # whether this place may be reached again
    callees: tuple[s.Function, ...] = ()  # those that the whole crew must call
    outputs: tuple[s.Var, ...] = ()  # the starts of the buffers whose parts the threads own
    finish: s.Block = ()  # what ends a thread. A callee can't
    tiles: list[s.Var] = field(default_factory=list)  # shared arrays that are free for any use

    @property
    def draft(self) -> Draft:
        return self.scope.draft

    @property
    def random(self) -> Random:
        return self.scope.random

    def in_loop(self, counter: s.Var) -> Crew:
        scope = replace(self.scope.with_counter(counter, SPAN), loops=self.scope.loops + 1)
        return replace(self, scope=scope, uniforms=(*self.uniforms, counter), repeats=True)


def barrier(name: str = c.BLOCK_BARRIER, *mask: s.Expr) -> s.Evaluate:
    """Each place needs a node of its own, since the oracle tells barriers apart by identity."""
    return s.Evaluate(s.Collective(VOID, name, mask))


def uniform(crew: Crew) -> s.Expr:
    return crew.random.choice(crew.uniforms)


def partner(crew: Crew) -> s.Expr:
    """The rank of a thread that is still there. Several threads may choose the same."""
    step = e.number(crew.random.choice((1, 1, 2, 5, 31, 32)))
    ranks = (
        e.binary(RANK, "+", step),
        e.binary(e.binary(crew.count, "-", e.number(1)), "-", RANK),
        e.binary(RANK, "/", e.number(crew.random.randint(2, 5))),
        e.binary(e.binary(RANK, "*", e.varying_index(crew.scope, SPAN)), "+", step),
        uniform(crew),
    )
    return e.binary(crew.random.choices(ranks, (3, 1, 1, 2, 1))[0], "%", crew.count)


def offer(crew: Crew, kind: Type) -> s.Expr:
    """A value for other threads."""
    return e.real(crew.scope, kind, crew.random.choice((0, 1, 1, 2)))


def absorb(crew: Crew, value: s.Expr) -> s.Assign:
    """Puts another thread's value to use, mostly in a way that makes reverse mode need it again."""
    place = e.real_target(crew.scope)
    kind, value = place.type, e.cast(place.type, value)
    if crew.draft.chance(0.85):
        value = e.binary(value, "*", e.leaf(crew.scope, kind))
    if crew.draft.chance(0.5):
        value = s.Math(kind, "sin", (value,))
    return s.Assign(place, e.scaled(crew.scope, value, 0.2, 0.6), "+")


def doubling(step: s.Var, end: s.Expr, body: s.Block) -> s.For:
    start, double = s.Assign(step, e.number(1)), s.Assign(step, e.number(2), "*")
    return s.For(start, e.compare(step, "<", end), double, body)


def halving(step: s.Var, start: int, body: s.Block) -> s.For:
    halve = s.Assign(step, e.number(2), "/")
    return s.For(s.Assign(step, e.number(start)), e.compare(step, ">", e.number(0)), halve, body)
