"""Pointers to functions: their targets, tables of them, and calls through them."""

from collections.abc import Sequence

from ..language import syntax as s
from ..language.ctype import INT, Array, FunctionPointer, Scalar, Type
from ..language.entry import SPAN
from ..language.libm import ANY, POSITIVE, RULES, SHIFTED, UNIT
from . import actions, objects, statics
from . import expressions as e
from .scope import Draft, Root, Scope, Unavailable

# Where the arguments of a function of reals are kept, by their number.
DOMAINS = {1: (UNIT,), 2: (SHIFTED, POSITIVE)}


def libm_names(arity: int) -> list[str]:
    """The functions that are defined wherever DOMAINS keeps their arguments."""
    return [
        name
        for name, rule in RULES.items()
        if len(rule.domains) == arity
        and all(own in (ANY, kept) for own, kept in zip(rule.domains, DOMAINS[arity], strict=True))
    ]


def make_formula(draft: Draft, real: Scalar, arity: int) -> s.Function:
    """A function of the program's own, with the type of one of libm's."""
    parameters = tuple(draft.variable(real, "q") for _ in range(arity))
    integer = draft.variable(INT, "n")
    scope = Scope(draft, tuple(map(Root, (*parameters, integer))), parameters[0])
    start = s.Assign(integer, e.number(draft.random.randrange(SPAN)))
    body = start, s.Return(e.real(scope, real, draft.random.randint(1, 3)))
    return s.Function(draft.name("g"), real, parameters, body, noinline=draft.chance(0.5))


def add_targets(draft: Draft, functions: Sequence[s.Function], libm: Sequence[str] = ()) -> None:
    """Lets later functions point to these, which have one type. So no indirect call recurs."""
    kind = FunctionPointer(functions[0].result, tuple(var.type for var in functions[0].parameters))
    targets = [s.FunctionAddress(kind, function.name, in_libm=False) for function in functions]
    targets += [s.FunctionAddress(kind, name, in_libm=True) for name in libm]
    draft.targets[kind] = targets
    form = draft.random.choice(("const", "unwritten", "written", "none"))
    if form == "written":
        draft.globals.append(statics.variable(draft, Array(kind, SPAN)))
    elif form != "none":
        entries = draft.random.sample((targets * SPAN)[:SPAN], SPAN)
        draft.globals.append(statics.table(draft, entries, const=form == "const"))


def add_maths(draft: Draft) -> None:
    arity = draft.random.choice((1, 1, 2))
    formula = make_formula(draft, draft.real_type(), arity)
    draft.functions.append(formula)
    add_targets(draft, [formula], draft.random.sample(libm_names(arity), 2))


def call_through(scope: Scope, target: s.Expr) -> s.Block:
    kind = target.type
    assert isinstance(kind, FunctionPointer)
    if scope.loops > 2:
        raise Unavailable
    if all(parameter in scope.draft.reals for parameter in kind.parameters):
        domains = DOMAINS[len(kind.parameters)]
        arguments = tuple(e.within(scope, domain, kind.result, 0) for domain in domains)
    else:
        arguments = tuple(objects.value(scope, parameter) for parameter in kind.parameters)
    scope.draft.called |= {address.name for address in scope.draft.targets[kind]}
    return actions.receive(scope, s.IndirectCall(kind.result, target, arguments))


def is_function_pointer(kind: Type) -> bool:
    return isinstance(kind, FunctionPointer)


def call(scope: Scope) -> s.Block:
    if not scope.draft.targets:
        raise Unavailable
    kind = scope.random.choice(list(scope.draft.targets))
    return call_through(scope, e.unknown_function(scope, kind))


def retarget(scope: Scope) -> s.Block:
    """Calls first, so that the reverse sweep can't load the target again."""
    place, _ = e.target(scope, is_function_pointer)
    return (*call_through(scope, place), s.Assign(place, objects.value(scope, place.type)))
