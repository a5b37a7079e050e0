"""Phases in which the lanes of a warp shuffle and vote."""

from ..language import collectives as c
from ..language import syntax as s
from ..language.ctype import INT
from ..language.entry import SPAN
from . import expressions as e
from .crew import ALL_LANES, RANK, Crew, absorb, doubling, halving, offer, uniform
from .statements import block
from .tiles import combine, summand


def source_rank(name: str, by: s.Expr, width: s.Expr) -> s.Expr:
    """The thread that a shuffle reads, unless the width keeps it to its own value."""
    if name == c.SHUFFLE:
        first = e.binary(RANK, "-", e.binary(RANK, "%", width))
        return e.binary(first, "+", e.binary(by, "%", width))
    return e.binary(RANK, {c.UP: "-", c.DOWN: "+", c.XOR: "^"}[name], by)


def if_present(crew: Crew, shuffle: s.Collective, use: s.Stmt) -> s.Stmt:
    """Uses a shuffle's result only where it is defined."""
    mask, _, by, width = shuffle.arguments
    source = source_rank(shuffle.name, by, width)
    if mask != ALL_LANES:
        lane = e.binary(source, "&", e.number(c.WARP - 1))
        return s.If(e.binary(e.binary(mask, ">>", lane), "&", e.number(1)), (use,))
    return use if shuffle.name == c.UP else s.If(e.compare(source, "<", crew.count), (use,))


def any_width(crew: Crew) -> int:
    return crew.random.choices(c.WIDTHS, (0, 1, 2, 2, 2, 7))[0]


def shuffle(crew: Crew, mask: s.Expr = ALL_LANES) -> s.Block:
    kind, by = crew.draft.real_type(), crew.draft.variable(INT, "n")
    distances = (
        e.number(crew.random.choice((0, 1, 1, 2, 3, 4, 16))),
        e.binary(uniform(crew), "+", e.number(1)),
        e.varying_index(crew.scope, crew.random.choice((SPAN, 7, c.WARP))),
    )
    arguments = mask, offer(crew, kind), by, e.number(any_width(crew))
    call = s.Collective(kind, crew.random.choice(c.SHUFFLES), arguments)
    seen = crew.draft.variable(kind, "t")
    use = if_present(crew, call, absorb(crew, seen))
    return s.Assign(by, crew.random.choice(distances)), s.Assign(seen, call), use


def masked_shuffle(crew: Crew) -> s.Block:
    """Only the lanes that a ballot names take part, or those and the rest each by themselves."""
    chosen, mask = (crew.draft.variable(INT, "n") for _ in range(2))
    ballot = s.Assign(mask, s.Collective(INT, c.BALLOT, (ALL_LANES, chosen)))
    body: s.Block = s.Assign(chosen, e.condition(crew.scope)), ballot
    rest: s.Block = ()
    if crew.draft.chance(0.4):
        others, negation = crew.draft.variable(INT, "n"), e.compare(chosen, "==", e.number(0))
        body += (s.Assign(others, s.Collective(INT, c.BALLOT, (ALL_LANES, negation))),)
        rest = shuffle(crew, others)
    return (*body, s.If(chosen, shuffle(crew, mask), rest))


def ladder(crew: Crew) -> s.Block:
    """A reduction, a butterfly or a scan over the lanes, at times only in the first warp."""
    kind, step = crew.draft.real_type(), crew.draft.variable(INT, "n")
    held, seen = (crew.draft.variable(kind, "t") for _ in range(2))
    name, width = crew.random.choice((c.DOWN, c.XOR, c.UP)), any_width(crew)
    call = s.Collective(kind, name, (ALL_LANES, held, step, e.number(width)))
    rung = s.Assign(seen, call), if_present(crew, call, combine(crew, held, seen))
    loop = (
        doubling(step, e.number(width), rung) if name == c.UP else halving(step, width // 2, rung)
    )
    body = s.Assign(held, summand(crew, kind)), loop, absorb(crew, held)
    if crew.draft.chance(0.2):
        return (s.If(e.compare(RANK, "<", e.number(c.WARP)), body),)
    return body


def vote(crew: Crew) -> s.Block:
    """The outcome is the same for a warp, which may then shuffle under it."""
    name = crew.random.choice((c.BALLOT, c.WARP_ALL, c.WARP_ANY))
    outcome = crew.draft.variable(INT, "n")
    call = s.Collective(INT, name, (ALL_LANES, e.condition(crew.scope)))
    odd = e.binary(outcome, "&", e.number(1))
    arms = [shuffle(crew), block(crew.scope, 1)]
    crew.random.shuffle(arms)
    return s.Assign(outcome, call), s.If(odd, *arms)
