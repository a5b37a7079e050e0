"""Statements that hold no other statements."""

from collections.abc import Mapping, Sequence

from ..language import syntax as s
from ..language.ctype import INT, VOID, Array, Pointer, Struct, Type
from ..language.entry import SPAN
from ..language.libm import Domain
from . import expressions as e
from . import objects
from .scope import Root, Scope, Unavailable


def update(scope: Scope) -> s.Block:
    """Most forms keep some of the old value, so that earlier statements still matter."""
    place = e.real_target(scope)
    kind, size = place.type, scope.random.choice((1, 1, 2, 2, 3))
    form = scope.random.choices(("blend", "+", "-", "*", "/", "replace"), (8, 4, 2, 2, 1, 2))[0]
    if form in "*/":
        return (s.Assign(place, e.within(scope, Domain.POSITIVE, kind, 0), form),)
    value = e.real(scope, kind, size)
    if form in "+-":
        return (s.Assign(place, e.scaled(scope, value, 0.2, 0.6), form),)
    if form == "replace":
        return (*objects.fold(scope, place), s.Assign(place, value))
    kept = e.scaled(scope, place)
    if scope.draft.chance(0.5):
        kept = e.binary(place, "*", s.Math(kind, "cos", (e.leaf(scope, kind),)))
    return (s.Assign(place, e.binary(kept, "+", e.scaled(scope, value))),)


def change_integer(scope: Scope) -> s.Block:
    """Indices that were loaded earlier can't be loaded again after this."""
    place, _ = e.target(scope, lambda kind: kind is INT)
    moved = e.binary(e.binary(place, "+", e.integer(scope)), "+", e.number(1))
    return (s.Assign(place, e.binary(moved, "%", e.number(SPAN))),)


def is_span(kind: Type) -> bool:
    return isinstance(kind, Pointer) and kind.length == SPAN


def repoint(scope: Scope) -> s.Block:
    place, root = e.target(scope, is_span)
    value = objects.value(scope.lasting(root.lifetime), place.type)
    if value == place:
        raise Unavailable
    return (s.Assign(place, value), *use(scope, place))


def use(scope: Scope, pointer: s.Expr) -> s.Block:
    """Reads through a pointer, so that it matters where it points."""
    assert isinstance(pointer.type, Pointer | Array)
    place = e.real_target(scope)
    loaded = s.Index(pointer.type.element, pointer, e.index(scope, pointer.type.length))
    product = e.binary(e.cast(place.type, loaded), "*", e.leaf(scope, place.type))
    return (s.Assign(place, e.scaled(scope, product), "+"),)


def read_constant_or_not(scope: Scope) -> s.Block:
    """Reads through a pointer to const, which is the only kind that may lead to constant memory."""
    return use(scope, e.source(scope, scope.draft.span(const=True)))


def swap(scope: Scope) -> s.Block:
    roots = [root for root in scope.roots if root.assignable and is_span(root.var.type)]
    pairs = [
        (a.var, b.var)
        for a in roots
        for b in roots
        if a is not b and (a.var.type, a.lifetime) == (b.var.type, b.lifetime)
    ]
    if not pairs:
        raise Unavailable
    first, second = scope.random.choice(pairs)
    spare = scope.draft.variable(first.type, "p")
    swapped = s.Assign(spare, first), s.Assign(first, second), s.Assign(second, spare)
    return (*swapped, *use(scope, first))


def copy_struct(scope: Scope, sorts: tuple[type[Struct], ...] = (Struct,)) -> s.Block:
    place, root = e.target(scope, lambda kind: isinstance(kind, sorts))
    source = e.source(scope.lasting(root.lifetime), place.type)
    if source == place:
        raise Unavailable
    if scope.draft.chance(0.6):
        return (s.Assign(place, source),)
    kind = Pointer(place.type, 1)
    return (
        s.Copy(copier(scope), s.AddressOf(kind, place), s.AddressOf(kind, source), e.number(1)),
    )


def copier(scope: Scope) -> str:
    return scope.random.choice(("memcpy", "memmove"))


def extent(scope: Scope, element: Type) -> tuple[Pointer, s.Expr]:
    """The type of a pointer to some elements, and a count that stays within them."""
    length = scope.random.randint(2, SPAN)
    count = e.number(length) if scope.draft.chance(0.5) else e.varying_index(scope, length + 1)
    return Pointer(element, length), count


def copy(scope: Scope) -> s.Block:
    element = INT if scope.draft.chance(0.15) else scope.draft.real_type()
    kind, count = extent(scope, element)
    destination = e.pointer(scope, kind)
    source = e.pointer(scope, Pointer(element, kind.length, const=True))
    if source == destination:
        raise Unavailable
    return (s.Copy(copier(scope), destination, source, count),)


def clear(scope: Scope) -> s.Block:
    """Reads from the memory first, so that what it held still matters."""
    kind, count = extent(scope, scope.draft.real_type())
    destination = e.pointer(scope, kind)
    return (*use(scope, destination), s.Clear(destination, count))


def note(scope: Scope) -> s.Block:
    return (s.Note(e.integer(scope)),)


def leave(scope: Scope) -> s.Block:
    """A break, continue, goto or return. A return skips the most, so it is the rarest."""
    weights = [1 if kind == "return" else 3 for kind, _ in scope.exits]
    if not weights:
        raise Unavailable
    _, statements = scope.random.choices(scope.exits, weights)[0]
    return (s.If(e.condition(scope, rare=True), statements),)


def call(scope: Scope) -> s.Block:
    draft = scope.draft
    fresh = [function for function in draft.functions if function.name not in draft.called]
    if not draft.functions or scope.loops > 2:
        raise Unavailable
    return call_to(scope, scope.random.choice(fresh or draft.functions))


def call_to(
    scope: Scope,
    callee: s.Function,
    last: Sequence[s.Expr] = (),
    given: Mapping[Type, s.Expr] | None = None,
) -> s.Block:
    """Calls, and puts the result to use. `last` are the final arguments; `given` go by type."""
    chosen = callee.parameters[: len(callee.parameters) - len(last)]
    first = ((given or {}).get(var.type) or objects.value(scope, var.type) for var in chosen)
    invocation = s.Call(callee.result, callee.name, (*first, *last))
    scope.draft.called.add(callee.name)
    return receive(scope, invocation, owned=allocates(callee))


def receive(scope: Scope, invocation: s.Call | s.IndirectCall, owned: bool = False) -> s.Block:
    """Puts a call's result to use, and frees it if it is `owned`."""
    kind = invocation.type
    if kind is VOID:
        return (s.Evaluate(invocation),)
    result = scope.draft.variable(kind, "t")
    if isinstance(kind, Struct):
        return (s.Assign(result, invocation), *objects.fold(scope, result))
    if isinstance(kind, Pointer) and kind.const:
        return (s.Assign(result, invocation), *use(scope, result))
    if isinstance(kind, Pointer):
        place = s.Index(kind.element, result, e.index(scope, SPAN))
        value = e.real(scope.with_roots(Root(result)), place.type, 1)
        after = s.Assign(place, e.scaled(scope, value), "+"), *use(scope, result)
        return (s.Assign(result, invocation), *after) + (s.Free(result),) * owned
    target = e.real_target(scope)
    product = e.binary(
        e.cast(target.type, result), "*", e.within(scope, Domain.UNIT, target.type, 0)
    )
    return (s.Assign(result, invocation), s.Assign(target, product, "+"))


def allocates(callee: s.Function) -> bool:
    """A function that starts with an allocation returns it, for its caller to free."""
    first = callee.body[0] if callee.body else None
    return isinstance(first, s.Assign) and isinstance(first.value, s.Allocate)
