"""Phases in which threads exchange values through shared memory."""

from collections.abc import Callable
from dataclasses import replace

from ..language import collectives as c
from ..language import syntax as s
from ..language.ctype import INT, Array, Pointer, Type, element_of, leaves
from ..language.entry import SPAN
from . import actions, objects
from . import expressions as e
from .crew import ALL_LANES, RANK, Crew, absorb, barrier, doubling, halving, offer, partner
from .scope import Root
from .statements import block


def shared(crew: Crew, kind: Type) -> s.Shared:
    draft = crew.draft
    if not isinstance(kind, Array) or draft.dynamic_end is None or draft.chance(0.3):
        return s.Shared(kind, draft.name("tile"), None)
    offset = draft.dynamic_end
    draft.dynamic_end += len(leaves(kind))
    return s.Shared(kind, draft.name("tile"), offset)


def new_tile(crew: Crew, element: Type) -> s.Var:
    return shared(crew, Array(element, crew.size))


def at(tile: s.Var, index: s.Expr) -> s.Index:
    return s.Index(element_of(tile.type), tile, index)


def fenced(crew: Crew, body: s.Block) -> s.Block:
    """Keeps the last reads of a new tile apart from its first writes the next time round."""
    if not crew.repeats:
        return body
    return (barrier(), *body) if crew.draft.chance(0.4) else (*body, barrier())


def on_tile(make: Callable[[Crew, s.Var], s.Block]) -> Callable[[Crew], s.Block]:
    """Gives a phase a tile, which other phases may use before and after it."""

    def phase(crew: Crew) -> s.Block:
        if crew.draft.chance(0.4):
            return fenced(crew, make(crew, new_tile(crew, crew.draft.real_type())))
        if not crew.tiles:
            crew.tiles.append(new_tile(crew, crew.draft.real_type()))
        return (*make(crew, crew.random.choice(crew.tiles)), barrier())

    return phase


def publish(crew: Crew, tile: s.Var) -> s.Assign:
    return s.Assign(at(tile, RANK), offer(crew, element_of(tile.type)))


def summand(crew: Crew, kind: Type) -> s.Expr:
    return e.scaled(crew.scope, offer(crew, kind), 0.05, 0.2)


def combine(crew: Crew, place: s.Expr, other: s.Expr) -> s.Assign:
    """A step of a reduction or a scan."""
    if crew.draft.chance(0.6):
        return s.Assign(place, other, "+")
    kept = e.binary(place, "*", s.Math(place.type, "cos", (other,)))
    return s.Assign(place, e.binary(kept, "+", e.scaled(crew.scope, other)))


@on_tile
def exchange(crew: Crew, tile: s.Var) -> s.Block:
    body: s.Block = publish(crew, tile), barrier()
    if crew.draft.chance(0.3):
        seen = crew.draft.variable(element_of(tile.type), "t")
        read = s.Assign(seen, at(tile, partner(crew)))
        body += read, barrier(), combine(crew, at(tile, RANK), seen), barrier()
    if crew.draft.chance(0.3):
        counter = crew.draft.variable(INT, "i")
        index = e.binary(e.binary(partner(crew), "+", counter), "%", crew.count)
        end = e.binary(e.varying_index(crew.scope, SPAN), "+", e.number(1))
        return (*body, objects.count_up(counter, end, (absorb(crew, at(tile, index)),)))
    return (*body, absorb(crew, at(tile, partner(crew))))


@on_tile
def gather(crew: Crew, tile: s.Var) -> s.Block:
    """The index is another thread's too."""
    ranks = new_tile(crew, INT)
    chosen = s.Assign(at(ranks, RANK), partner(crew))
    return publish(crew, tile), chosen, barrier(), absorb(crew, at(tile, at(ranks, partner(crew))))


@on_tile
def tree(crew: Crew, tile: s.Var) -> s.Block:
    step = crew.draft.variable(INT, "n")
    other = e.binary(RANK, "+", step)
    adds = e.binary(e.compare(RANK, "<", step), "&&", e.compare(other, "<", crew.count))
    level = s.If(adds, (combine(crew, at(tile, RANK), at(tile, other)),)), barrier()
    start = s.Assign(at(tile, RANK), summand(crew, element_of(tile.type)))
    use: s.Stmt = absorb(crew, at(tile, e.number(0)))
    if crew.draft.chance(0.5):
        use = s.If(e.compare(RANK, "==", e.number(0)), (use,))
    return start, barrier(), halving(step, 1 << (crew.size - 1).bit_length() - 1, level), use


@on_tile
def scan(crew: Crew, tile: s.Var) -> s.Block:
    """In place with two barriers a step, or between two tiles with one."""
    kind, step = element_of(tile.type), crew.draft.variable(INT, "n")
    reaches, earlier = e.compare(RANK, ">=", step), e.binary(RANK, "-", step)
    start: s.Block = s.Assign(at(tile, RANK), summand(crew, kind)), barrier()
    body: s.Block
    if crew.draft.chance(0.5):
        seen = crew.draft.variable(kind, "t")
        read = s.If(reaches, (s.Assign(seen, at(tile, earlier)),))
        body = read, barrier(), s.If(reaches, (combine(crew, at(tile, RANK), seen),)), barrier()
    else:
        front, back, spare = (crew.draft.variable(Pointer(kind, crew.size), "p") for _ in range(3))
        start += s.Assign(front, tile), s.Assign(back, new_tile(crew, kind))
        added = s.If(reaches, (combine(crew, at(back, RANK), at(front, earlier)),))
        swap = s.Assign(spare, front), s.Assign(front, back), s.Assign(back, spare)
        body, tile = (s.Assign(at(back, RANK), at(front, RANK)), added, barrier(), *swap), front
    return (*start, doubling(step, crew.count, body), absorb(crew, at(tile, RANK)))


@on_tile
def histogram(crew: Crew, tile: s.Var) -> s.Block:
    """Atomic sums, and at times a count of their terms."""
    kind, slot = element_of(tile.type), crew.draft.variable(INT, "n")
    first = s.Const(kind, 0) if crew.draft.chance(0.5) else offer(crew, kind)
    start: s.Block = (s.Assign(at(tile, RANK), first),)
    adds: s.Block = (s.AtomicAdd(at(tile, slot), summand(crew, kind)),)
    result: s.Expr = at(tile, e.binary(partner(crew), "/", e.number(2)))
    if crew.draft.chance(0.3):
        counts = new_tile(crew, INT)
        start += (s.Assign(at(counts, RANK), e.number(1)),)
        adds += (s.AtomicAdd(at(counts, slot), e.number(1)),)
        result = e.binary(result, "/", s.Cast(kind, at(counts, partner(crew))))
    adds = s.Assign(slot, e.binary(partner(crew), "/", e.number(2))), *adds
    if crew.draft.chance(0.4):
        adds = (s.If(e.condition(crew.scope), adds),)
    return (*start, barrier(), *adds, barrier(), absorb(crew, result))


def broadcast(crew: Crew) -> s.Block:
    """A shared scalar, which one thread sets and the others may add to."""
    scalar = shared(crew, crew.draft.real_type())
    leads = e.compare(RANK, "==", e.binary(crew.random.choice(crew.uniforms), "%", crew.count))
    body: s.Block = s.If(leads, (s.Assign(scalar, offer(crew, scalar.type)),)), barrier()
    if crew.draft.chance(0.4):
        body += s.AtomicAdd(scalar, summand(crew, scalar.type)), barrier()
    return fenced(crew, (*body, absorb(crew, scalar)))


def within_warp(crew: Crew) -> s.Block:
    tile = new_tile(crew, crew.draft.real_type())
    first, last = (barrier(c.WARP_BARRIER, ALL_LANES) for _ in range(2))
    other = e.binary(RANK, "^", e.number(crew.random.choice((1, 2, 3, 16, 21))))
    use = s.If(e.compare(other, "<", crew.count), (absorb(crew, at(tile, other)),))
    return (publish(crew, tile), first, use, *[last] * crew.repeats)


def slices(crew: Crew) -> s.Block:
    """Any code of one thread, on its slice of a tile. Then more, which reads another's slice."""
    kind = crew.draft.reals[0]
    tile, lifetime = shared(crew, Array(kind, crew.size * SPAN)), crew.scope.lifetime + 1

    def visit(rank: s.Expr, const: bool) -> s.Block:
        part = crew.draft.variable(Pointer(kind, SPAN, const), "p")
        start = s.AddressOf(part.type, at(tile, e.binary(rank, "*", e.number(SPAN))))
        roots = [Root(part, lifetime, assignable=False)] * 4
        inside = replace(crew.scope, lifetime=lifetime).with_roots(*roots)
        if const:
            first = actions.use(crew.scope, part)
        else:
            first = objects.each_element(crew.scope, part, e.number(SPAN), objects.fill)
        return (s.Assign(part, start), *first, *block(inside, crew.random.randint(1, 2)))

    return fenced(crew, (*visit(RANK, False), barrier(), *visit(partner(crew), True)))
