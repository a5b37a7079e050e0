"""The two ends of an object's life: it is filled, and in the end it is added to the result."""

from collections.abc import Callable

from ..language import syntax as s
from ..language.ctype import INT, Array, Pointer, Struct, Type, element_of, leaves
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


def each_part(scope: Scope, place: s.Expr, visit: Visit) -> s.Block:
    kind = place.type
    if isinstance(kind, Array):
        return each_element(scope, place, e.number(kind.length), visit)
    assert isinstance(kind, Struct)
    fields = (s.Field(field, place, name) for name, field in kind.fields)
    return tuple(statement for field in fields for statement in visit(scope, field))


def value(scope: Scope, kind: Type) -> s.Expr:
    """Something to assign or to pass, of any type but an array."""
    if isinstance(kind, Pointer):
        return e.pointer(scope, kind)
    if isinstance(kind, Struct):
        return e.source(scope, kind)
    if kind is INT:
        return e.varying_index(scope, SPAN)
    return e.real(scope, kind, scope.random.choice((0, 0, 1)))


def fill(scope: Scope, place: s.Expr) -> s.Block:
    if isinstance(place.type, Array | Struct):
        return each_part(scope, place, fill)
    return (s.Assign(place, value(scope, place.type)),)


def fold(scope: Scope, place: s.Expr) -> s.Block:
    """Adds the reals in `place` to the total, so that whatever wrote them matters."""
    if not any(leaf in scope.draft.reals for leaf in leaves(place.type)):
        return ()
    if isinstance(place.type, Array | Struct):
        return each_part(scope, place, fold)
    kind = scope.total.type
    weight = e.constant(scope, kind, 0.2, 0.5)
    if isinstance(place, s.Index):
        # Equal weights would hide a derivative that went to the wrong element.
        weight = e.binary(weight, "/", s.Cast(kind, e.binary(place.index, "+", e.number(1))))
    return (s.Assign(scope.total, e.binary(weight, "*", e.cast(kind, place)), "+"),)
