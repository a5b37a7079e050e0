"""The stages of a loop that works on an array with one writer.

Most arrays have so many writers that a derivative must save whatever it loads from them. With one,
it matters just where that writer is. `state` carries a value from the reader to the next write, so
that each trip leaves other numbers in the array.
"""

from ..language import syntax as s
from ..language.ctype import INT, Pointer, element_of
from ..language.entry import SPAN
from . import actions, objects
from . import expressions as e
from .scope import Scope


def run_time_count(scope: Scope) -> s.Expr:
    """At most SPAN. The compiler can't know it, so the loop stays one."""
    return e.binary(e.varying_index(scope, SPAN), "+", e.number(1))


def call_with(scope: Scope, array: s.Var, writes: bool) -> s.Block:
    """A call that gets the array to write, or only to read. Empty if no callee takes it so."""
    wanted = Pointer(element_of(array.type), SPAN, const=not writes)
    callees = [
        callee
        for callee in scope.draft.functions
        if any(var.type == wanted for var in callee.parameters)
        and not isinstance(callee.result, Pointer)
    ]
    if not callees:
        return ()
    return actions.call_to(scope, scope.random.choice(callees), given={wanted: array})


def write(scope: Scope, array: s.Var, state: s.Var) -> s.Block:
    kind = element_of(array.type)

    def store(inside: Scope, place: s.Expr) -> s.Block:
        moved = s.Math(kind, "sin", (e.binary(e.cast(kind, state), "+", e.leaf(inside, kind)),))
        return (s.Assign(place, e.binary(moved, "+", e.scaled(inside, e.real(inside, kind, 0)))),)

    form = scope.random.choices(("all", "some", "one", "copy", "call"), (4, 3, 3, 1, 2))[0]
    if form == "call" and (call := call_with(scope, array, writes=True)):
        return call
    if form == "copy":
        spare = scope.draft.variable(Pointer(kind, SPAN), "b")
        filled = objects.each_element(scope, spare, e.number(SPAN), store)
        copied = s.Copy(actions.copier(scope), array, spare, run_time_count(scope))
        return (s.WithArray(spare, e.number(SPAN), (*filled, copied)),)
    if form == "one":
        return store(scope, s.Index(kind, array, e.index(scope, SPAN // 2)))
    count = run_time_count(scope) if form == "some" else e.number(SPAN)
    return objects.each_element(scope, array, count, store)


def read(scope: Scope, array: s.Var, state: s.Var) -> s.Block:
    """Uses the elements in a way that is not linear, so that reverse mode needs their values."""
    form = scope.random.choices(("loop", "one", "call"), (7, 1, 2))[0]
    if form == "call" and (call := call_with(scope, array, writes=False)):
        return call
    kind, counter = element_of(array.type), scope.draft.variable(INT, "i")
    inside = scope if form == "one" else scope.with_counter(counter, SPAN)
    first = s.Index(kind, array, e.index(scope, SPAN) if form == "one" else counter)
    second = s.Index(kind, array, e.index(inside, SPAN))
    value = scope.random.choice(
        (
            e.binary(first, "*", second),
            e.binary(first, "*", e.cast(kind, s.Math(state.type, "cos", (state,)))),
            s.Math(kind, "sin", (e.binary(first, "*", e.leaf(inside, kind)),)),
        )
    )
    body: s.Block = (s.Assign(state, e.scaled(scope, e.cast(state.type, value), 0.2, 0.5), "+"),)
    if scope.draft.chance(0.2):
        body = (s.If(e.condition(inside), body),)
    return body if form == "one" else (objects.count_up(counter, run_time_count(scope), body),)


def around(scope: Scope, array: s.Var, state: s.Var, others: s.Block) -> s.Block:
    """A loop's body: the writer, mostly before the reader, and `others` anywhere among them."""
    parts = [write(scope, array, state), read(scope, array, state)]
    if scope.draft.chance(0.25):
        parts.reverse()
    parts.insert(scope.random.randint(0, len(parts)), others)
    return tuple(statement for part in parts for statement in part)
