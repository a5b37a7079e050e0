"""Whole device programs whose threads cooperate."""

from contextlib import suppress
from dataclasses import replace
from random import Random

from ..language import entry
from ..language import syntax as s
from ..language.ctype import DOUBLE, INT, Pointer
from ..language.entry import SPAN
from . import expressions as e
from . import objects, phases, programs
from .crew import Crew
from .scope import CALLER, Draft, Root, Scope, Unavailable
from .statements import block

BLOCK = s.Coordinate(INT, "blockIdx.x")


def make_callee(draft: Draft, size: int) -> s.Function:
    """A function that the whole crew calls, as phases.call does."""
    tile = draft.variable(Pointer(draft.real_type(), size), "q")
    count, uniform = draft.variable(INT, "q"), draft.variable(INT, "q")
    own = [draft.variable(kind, "q") for kind in (draft.span(), draft.real_type(), INT)]
    roots = tuple(Root(var, CALLER) for var in own)
    scope = Scope(draft, roots, draft.variable(draft.real_type(), "total"), loops=1)
    scope, start, _ = programs.declare(scope, [])
    crew = Crew(scope, size, count, (uniform,), repeats=True, tiles=[tile])
    body = *start, *phases.phases(crew, draft.random.randint(1, 2)), *objects.fold(scope, own[1])
    result, parameters = scope.total, (tile, count, uniform, *own)
    noinline = draft.chance(0.6)
    return s.Function(draft.name("h"), result.type, parameters, (*body, s.Return(result)), noinline)


def muster(count: s.Var) -> s.Block:
    """Counts the block's threads that make the request."""
    size = s.Coordinate(INT, entry.BLOCK_SIZE)
    rest = e.binary(s.Threads(INT), "-", e.binary(BLOCK, "*", size))
    return (s.Assign(count, s.Select(INT, e.compare(rest, "<", size), rest, size)),)


def uniforms(draft: Draft) -> tuple[s.Expr, ...]:
    (table,) = (b.pointer for b in entry.POINTER_ARGUMENTS if b.element is INT and not b.owned)
    indices = e.number(draft.random.randrange(SPAN)), BLOCK
    return tuple(s.Index(INT, table, index) for index in indices)


def make_entry(draft: Draft, size: int, callees: tuple[s.Function, ...]) -> s.Function:
    roots, own = programs.entry_roots(draft)
    outputs: list[s.Var] = []
    for buffer in entry.POINTER_ARGUMENTS:
        if buffer.owned and buffer.element in draft.reals:
            outputs.append(draft.variable(buffer.pointer.type, "p"))
            own = s.Assign(outputs[-1], buffer.pointer), *own
            part = replace(buffer, length=SPAN).pointer
            roots = [replace(r, var=part) if r.var == buffer.pointer else r for r in roots]

    scope = Scope(draft, tuple(roots), draft.variable(draft.reals[0], "total"))
    kinds = [draft.real_type(), *programs.local_types(draft, draft.random.randint(0, 1))]
    scope, start, end = programs.declare(scope, kinds)
    if DOUBLE in draft.reals:
        end += objects.fold(scope, entry.SCALAR_PARAMETER)
    finish = (s.Return(e.cast(DOUBLE, scope.total)),)

    count = draft.variable(INT, "n")
    crew = Crew(scope, size, count, uniforms(draft), False, callees, tuple(outputs), finish)
    body = block(scope, draft.random.randint(0, 2)) + phases.phases(
        crew, draft.random.randint(2, 3)
    )
    if any(callee.name not in draft.called for callee in callees):
        body += phases.call(crew)
    if draft.chance(0.12):
        body += phases.disband(crew)
    body += block(scope.with_exit("return", finish), 1)
    whole = own + muster(count) + start + body + end + finish
    return s.Function("f", DOUBLE, entry.PARAMETERS, whole)


def make_kernel(random: Random) -> s.Program:
    draft = Draft(random, True, programs.choose_reals(random))
    draft.dynamic_end = 0 if draft.chance(0.3) else None
    launch = programs.make_launch(draft)
    size = launch.width * launch.height
    if draft.chance(0.3):
        with suppress(Unavailable):
            draft.functions.append(programs.make_callee(draft))
    callees = (make_callee(draft, size),) if draft.chance(0.35) else ()
    functions = *draft.functions, *callees, make_entry(draft, size, callees)
    return s.Program(functions, (), draft.reals, launch, draft.chance(0.5))
