"""Blocks, and the statements that hold them. The two tables at the end list every construct."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..language import syntax as s
from ..language.ctype import INT, Array, Pointer, Type
from ..language.entry import SPAN, THREAD_NUMBER
from ..language.libm import Domain
from . import actions, indirect, objects, stages, unions
from . import expressions as e
from .features import Feature
from .scope import Draft, Root, Scope, Unavailable

DEEPEST_LOOP = 3
LARGEST_BODY = 6

Make = Callable[[Scope, int], s.Block]


def block(scope: Scope, size: int) -> s.Block:
    """About `size` constructs, those inside others included."""
    body: s.Block = ()
    while size > 0:
        inner = scope.random.randint(1, min(size - 1, LARGEST_BODY)) if size > 1 else 0
        try:
            if inner and scope.draft.chance(0.55):
                body += choose(scope, COMPOUNDS)(scope, inner)
                size -= inner
            else:
                body += choose(scope, ACTIONS)(scope)
            size -= 1
        except Unavailable:
            continue
    return body


def shares(scope: Scope, size: int, count: int) -> list[int]:
    """Splits a size into `count` parts, none of them empty."""
    owners = scope.random.choices(range(count), k=max(0, size - count))
    return [1 + owners.count(part) for part in range(count)]


def branch(scope: Scope, size: int) -> s.Block:
    sizes = shares(scope, size, 2) if size > 1 and scope.draft.chance(0.6) else (size, 0)
    return (s.If(e.condition(scope), block(scope, sizes[0]), block(scope, sizes[1])),)


def switch(scope: Scope, size: int) -> s.Block:
    inside = scope.with_exit("break", (s.Break(),))
    arms = tuple(
        s.Arm(block(inside, share) + (s.Break(),) * scope.draft.chance(0.65))
        for share in shares(scope, size, scope.random.randint(2, SPAN))
    )
    return (s.Switch(e.varying_index(scope, SPAN), arms),)


def repeated(scope: Scope) -> Scope:
    if scope.loops >= DEEPEST_LOOP - scope.draft.device:
        raise Unavailable
    return replace(scope, loops=scope.loops + 1)


def loop_body(scope: Scope, size: int) -> s.Block:
    inside = repeated(scope).with_exit("break", (s.Break(),)).with_exit("continue", (s.Continue(),))
    if size > 1 and scope.draft.chance(0.3):
        before = scope.random.randrange(size - 1)
        return block(inside, before) + actions.leave(inside) + block(inside, size - 1 - before)
    return block(inside, size)


def trip_count(scope: Scope) -> s.Expr:
    """At most SPAN. It may be read from memory that the loop changes, or from an outer counter."""
    if scope.draft.chance(0.4):
        return e.number(scope.random.randint(2, SPAN))
    outer = [counter for counter, limit in scope.counters if limit <= SPAN]
    count = e.varying_index(scope, SPAN)
    if outer and scope.draft.chance(0.4):
        count = scope.random.choice(outer)
    return e.binary(count, "+", e.number(1)) if scope.draft.chance(0.8) else count


def for_loop(scope: Scope, size: int, make: Make = loop_body) -> s.Block:
    counter, end = scope.draft.variable(INT, "i"), trip_count(scope)
    loop = objects.count_up(counter, end, make(scope.with_counter(counter, SPAN), size))
    if scope.draft.chance(0.25):
        start = s.Assign(counter, e.binary(end, "-", e.number(1)))
        step = s.Assign(counter, e.number(1), "-")
        loop = s.For(start, e.compare(counter, ">=", e.number(0)), step, loop.body)
    elif scope.draft.chance(0.15):
        loop = replace(loop, step=s.Assign(counter, e.number(2), "+"))
    return (loop,)


def while_loop(scope: Scope, size: int, make: Make = loop_body) -> s.Block:
    """Runs while a condition on the data holds, and a counter allows."""
    counter = scope.draft.variable(INT, "i")
    wanted = e.compare(e.condition(scope, rare=True), "==", e.number(0))
    condition = e.binary(e.compare(counter, "<", e.number(SPAN - 1)), "&&", wanted)
    body = s.Assign(counter, e.number(1), "+"), *make(scope.with_counter(counter, SPAN), size)
    return s.Assign(counter, e.number(0)), s.While(condition, body, scope.draft.chance(0.5))


def converging_loop(scope: Scope, size: int, make: Make = loop_body) -> s.Block:
    """Has no counter: it runs until an active value has shrunk enough."""
    kind = scope.draft.real_type()
    rest = scope.draft.variable(kind, "w")
    divisor = e.binary(
        e.within(scope, Domain.POSITIVE, kind, 0), "+", e.constant(scope, kind, 1, 1.4)
    )
    inside = scope.with_roots(Root(rest, assignable=False, addressable=False))
    body = s.Assign(rest, divisor, "/"), *make(inside, size)
    condition = e.compare(rest, ">", e.constant(scope, kind, 0.15, 0.3))
    start = s.Assign(rest, e.within(scope, Domain.POSITIVE, kind, 0))
    return start, s.While(condition, body, scope.draft.chance(0.5)), *objects.fold(scope, rest)


def long_loop(scope: Scope, size: int) -> s.Block:
    """Hundreds of small steps, so that the first still shows after the last.

    On the device, a few threads take that many and the others only a handful.
    """
    if scope.loops:
        raise Unavailable
    draft, kind = scope.draft, scope.draft.real_type()
    counter, steps = draft.variable(INT, "i"), draft.variable(INT, "n")
    few = e.varying_index(scope, SPAN)
    many = e.binary(e.binary(few, "*", e.number(61)), "+", e.number(scope.random.randint(70, 200)))
    if draft.device:
        lane = e.binary(s.Coordinate(INT, THREAD_NUMBER), "%", e.number(23))
        many = s.Select(INT, e.compare(lane, "==", e.number(scope.random.randrange(5))), many, few)
    state = [draft.variable(kind, "w") for _ in range(min(size, 2))]
    inside = scope.with_counter(counter, 1 << 10).with_roots(*map(Root, state))
    places = [*state, e.real_target(inside)] if draft.chance(0.25) else state
    body: s.Block = ()
    for place in places:
        pull = s.Math(
            kind, "sin", (e.binary(scope.random.choice(state), "*", e.leaf(inside, kind)),)
        )
        step = s.Assign(place, e.scaled(scope, e.cast(place.type, pull), 0.002, 0.006), "+")
        body += (s.If(e.condition(inside), (step,)) if body and draft.chance(0.3) else step,)
    if draft.chance(0.4):
        body += (s.If(e.compare(state[0], ">", e.constant(scope, kind, 1.2, 2)), (s.Break(),)),)
    before = [statement for var in state for statement in objects.fill(scope, var)]
    after = [statement for var in state for statement in objects.fold(scope, var)]
    return (s.Assign(steps, many), *before, objects.count_up(counter, steps, body), *after)


def forward_goto(scope: Scope, size: int) -> s.Block:
    label = scope.draft.name("skip")
    inside = scope.with_exit(label, (s.Goto(label),))
    before = scope.random.randrange(size)
    jump = s.If(e.condition(scope, rare=True), (s.Goto(label),))
    return (*block(inside, before), jump, *block(inside, size - before), s.Label(label))


def tangle(scope: Scope, size: int) -> s.Block:
    """Labelled parts that jump among themselves: a loop with several entries."""
    fuel = scope.draft.variable(INT, "i")
    inside = repeated(scope).with_counter(fuel, SPAN)
    labels = [scope.draft.name("part") for _ in range(scope.random.randint(2, 3))]
    enter = s.If(e.condition(scope), (s.Goto(scope.random.choice(labels[1:])),))
    body: s.Block = (s.Assign(fuel, e.number(0)), enter)
    for label, share in zip(labels, shares(scope, size, len(labels)), strict=True):
        body += (s.Label(label), *block(inside, share))
        if label == labels[-1] or scope.draft.chance(0.5):
            to = labels[0] if label == labels[-1] else scope.random.choice(labels)
            allowed = e.binary(e.compare(fuel, "<", e.number(SPAN - 1)), "&&", e.condition(inside))
            body += (s.If(allowed, (s.Assign(fuel, e.number(1), "+"), s.Goto(to))),)
    return body


def staged_loop(scope: Scope, array: s.Var, size: int) -> s.Block:
    """A loop that writes `array` at one place, and reads it at others."""
    state = scope.draft.variable(scope.draft.real_type(), "w")

    def body(inside: Scope, size: int) -> s.Block:
        return stages.around(repeated(inside), array, state, loop_body(inside, size - 1))

    loop = scope.random.choices((for_loop, while_loop, converging_loop), (4, 1, 1))[0]
    inside = scope.sealing(array).with_roots(Root(state, addressable=False))
    return objects.fill(scope, state) + loop(inside, size, body) + objects.fold(scope, state)


def staged_array(scope: Scope, size: int) -> s.Block:
    array = scope.draft.variable(Array(scope.draft.real_type(), SPAN), "s")
    inside = scope.with_roots(Root(array)) if scope.draft.chance(0.5) else scope
    return objects.fill(scope, array) + staged_loop(inside, array, size)


def scratch_element(scope: Scope) -> Type:
    if scope.draft.structs and scope.draft.chance(0.2):
        return scope.random.choice(scope.draft.structs)
    return scope.draft.real_type()


def using(scope: Scope, array: s.Var, count: s.Expr, size: int) -> s.Block:
    """Works with a new array, then adds it to the total. Two pointers may take turns on it."""
    lifetime = scope.lifetime + 1
    inside = replace(scope, lifetime=lifetime).with_roots(Root(array, lifetime, assignable=False))
    body: s.Block = ()
    assert isinstance(array.type, Pointer)
    if array.type.element in scope.draft.reals and scope.draft.chance(0.3):
        front, back = (scope.draft.variable(array.type, "p") for _ in range(2))
        body = s.Assign(front, array), s.Assign(back, e.pointer(scope, array.type))
        inside = inside.with_roots(Root(front, lifetime), Root(back, lifetime))
    # Listing the array again makes it likelier to be chosen than the many older roots.
    inside = inside.with_roots(*[Root(array, lifetime, assignable=False)] * 3)
    staged = array.type.element in scope.draft.reals and scope.draft.chance(0.25)
    body += staged_loop(inside, array, size) if staged else block(inside, size)
    return body + objects.each_element(scope, array, count, objects.fold)


def scratch(scope: Scope, fixed: bool) -> tuple[s.Var, s.Expr, s.Block]:
    """A name for a new array, its length, and the statements that work the length out."""
    array = scope.draft.variable(Pointer(scratch_element(scope), SPAN), "b")
    if fixed:
        return array, e.number(SPAN), ()
    count = scope.draft.variable(INT, "n")
    length = e.binary(e.varying_index(scope, SPAN), "+", e.number(SPAN))
    return array, count, (s.Assign(count, length),)


def stack_array(scope: Scope, size: int) -> s.Block:
    array, count, start = scratch(scope, fixed=scope.draft.device or scope.draft.chance(0.3))
    body = objects.each_element(scope, array, count, objects.fill) + using(
        scope, array, count, size
    )
    return (*start, s.WithArray(array, count, body))


def heap_array(scope: Scope, size: int) -> s.Block:
    array, count, start = scratch(scope, fixed=scope.draft.chance(0.3))
    assert isinstance(array.type, Pointer)
    zeroed = array.type.element in scope.draft.reals and scope.draft.chance(0.35)
    start += (s.Assign(array, s.Allocate(array.type, "calloc" if zeroed else "malloc", count)),)
    filled = e.number(SPAN // 2) if zeroed else count
    start += objects.each_element(scope, array, filled, objects.fill)
    free = (s.Free(array),)
    return start + using(scope.with_cleanup(free), array, count, size) + free


@dataclass(frozen=True)
class Construct:
    """A way to make statements, and how often it is used on each target."""

    make: Callable[..., s.Block]
    on_host: int
    on_device: int
    needs: Feature | None = None

    def weight(self, draft: Draft) -> int:
        if self.needs and self.needs not in draft.features:
            return 0
        return self.on_device if draft.device else self.on_host


def choose(scope: Scope, table: tuple[Construct, ...]) -> Callable[..., s.Block]:
    weights = [row.weight(scope.draft) for row in table]
    return scope.random.choices(table, weights)[0].make


ACTIONS = (
    Construct(actions.update, 45, 50),
    Construct(actions.call, 12, 10),
    Construct(actions.leave, 5, 7),
    Construct(actions.change_integer, 8, 7),
    Construct(actions.repoint, 6, 5),
    Construct(actions.swap, 10, 6),
    Construct(actions.copy_struct, 10, 6),
    Construct(actions.copy, 6, 3),
    Construct(actions.clear, 2, 1),
    Construct(actions.note, 3, 0),
    Construct(actions.read_constant_or_not, 14, 0, Feature.MIXED_POINTERS),
    Construct(unions.copy, 14, 0, Feature.UNIONS),
    Construct(unions.retag, 12, 0, Feature.UNIONS),
    Construct(unions.read, 8, 0, Feature.UNIONS),
    Construct(unions.update, 6, 0, Feature.UNIONS),
    Construct(indirect.call, 14, 0, Feature.INDIRECT_CALLS),
    Construct(indirect.retarget, 8, 0, Feature.INDIRECT_CALLS),
)
COMPOUNDS = (
    Construct(branch, 20, 26),
    Construct(switch, 7, 7),
    Construct(for_loop, 26, 22),
    Construct(while_loop, 9, 8),
    Construct(converging_loop, 7, 7),
    Construct(long_loop, 1, 12),
    Construct(forward_goto, 5, 4),
    Construct(tangle, 7, 5),
    Construct(staged_array, 9, 9),
    Construct(stack_array, 7, 3),
    Construct(heap_array, 8, 0),
)
