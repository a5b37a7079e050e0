"""The two ends of an object's life: it is filled, and in the end it is added to the result."""

from collections.abc import Callable

from ..language import syntax as s
from ..language.ctype import (
    INT,
    Array,
    FunctionPointer,
    Pointer,
    Struct,
    Tagged,
    Type,
    View,
    element_of,
    leaves,
)
from ..language.entry import SPAN
from . import expressions as e
from .scope import Scope

Visit = Callable[[Scope, s.Expr], s.Block]


def count_up(counter: s.Var, end: s.Expr, body: s.Block) -> s.For:
    start, step = s.Assign(counter, e.number(0)), s.Assign(counter, e.number(1), "+")
    return s.For(start, e.compare(counter, "<", end), step, body)


def each_element(scope: Scope, array: s.Expr, count: s.Expr, visit: Visit) -> s.Block:
    """`count` is a constant, or less than twice SPAN."""
    counter = scope.draft.variable(INT, "i")
    limit = int(count.value) if isinstance(count, s.Const) else 2 * SPAN
    body = visit(
        scope.with_counter(counter, limit), s.Index(element_of(array.type), array, counter)
    )
    return (count_up(counter, count, body),) if body else ()


def fields(place: s.Expr) -> list[s.Field]:
    assert isinstance(place.type, Struct)
    return [s.Field(kind, place, name) for name, kind in place.type.fields]


def each_part(scope: Scope, place: s.Expr, visit: Visit) -> s.Block:
    kind = place.type
    if isinstance(kind, Array):
        return each_element(scope, place, e.number(kind.length), visit)
    if isinstance(kind, View):
        return visit(scope, scope.random.choice(fields(place)))
    return tuple(statement for field in fields(place) for statement in visit(scope, field))


def alternatives(place: s.Expr) -> tuple[s.Expr, list[s.Field]]:
    """The tag and the members of a tagged union."""
    parts = {field.name: field for field in fields(place)}
    return parts[Tagged.TAG], fields(parts[Tagged.UNION])


def hold(scope: Scope, place: s.Expr) -> s.Block:
    """Stores one member of a tagged union, and its tag."""
    tag, members = alternatives(place)
    number = scope.random.randrange(len(members))
    member = members[number]
    return s.Assign(member, value(scope, member.type)), s.Assign(tag, e.number(number))


def content(scope: Scope, place: s.Expr, kind: Type) -> s.Expr:
    """A real that is made from whichever member a tagged union holds."""

    def as_real(member: s.Expr) -> s.Expr:
        if isinstance(member.type, Pointer):
            member = s.Index(member.type.element, member, e.index(scope, SPAN))
        return e.cast(kind, member)

    tag, members = alternatives(place)
    result = as_real(members.pop())
    for number, member in enumerate(members):
        result = s.Select(kind, e.compare(tag, "==", e.number(number)), as_real(member), result)
    return result


def value(scope: Scope, kind: Type) -> s.Expr:
    """Something to assign or to pass, of any type but an array."""
    if isinstance(kind, Pointer):
        return e.pointer(scope, kind)
    if isinstance(kind, Struct):
        return e.source(scope, kind)
    if isinstance(kind, FunctionPointer):
        known = scope.random.choice(scope.draft.targets[kind])
        return known if scope.draft.chance(0.5) else e.unknown_function(scope, kind)
    if kind is INT:
        return e.varying_index(scope, SPAN)
    return e.real(scope, kind, scope.random.choice((0, 0, 1)))


def fill(scope: Scope, place: s.Expr) -> s.Block:
    if isinstance(place.type, Tagged):
        if scope.draft.chance(0.3):
            return hold(scope, place)
        return (s.If(e.condition(scope), hold(scope, place), hold(scope, place)),)
    if isinstance(place.type, Array | Struct):
        return each_part(scope, place, fill)
    return (s.Assign(place, value(scope, place.type)),)


def fold(scope: Scope, place: s.Expr) -> s.Block:
    """Adds the reals in `place` to the total, so that whatever wrote them matters."""
    if not any(leaf in scope.draft.reals for leaf in leaves(place.type)):
        return ()
    tagged = isinstance(place.type, Tagged)
    if isinstance(place.type, Array | Struct) and not tagged:
        return each_part(scope, place, fold)
    kind = scope.total.type
    weight = e.constant(scope, kind, 0.2, 0.5)
    if isinstance(place, s.Index):
        # Equal weights would hide a derivative that went to the wrong element.
        weight = e.binary(weight, "/", s.Cast(kind, e.binary(place.index, "+", e.number(1))))
    term = content(scope, place, kind) if tagged else e.cast(kind, place)
    return (s.Assign(scope.total, e.binary(weight, "*", term), "+"),)
