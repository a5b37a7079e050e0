"""Random expressions. Reals stay near 1 in size, and integers are never negative."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from ..language import syntax as s
from ..language.ctype import INT, Array, FunctionPointer, Pointer, Scalar, Struct, Tagged, Type
from ..language.entry import SPAN, THREAD_NUMBER
from ..language.libm import RULES, Domain
from .features import Feature
from .scope import Root, Scope, Unavailable

COORDINATES = (THREAD_NUMBER, "threadIdx.x", "threadIdx.y", "blockIdx.x", "blockDim.x")

Wanted = Callable[[Type], bool]


def number(value: int) -> s.Const:
    return s.Const(INT, value)


def binary(left: s.Expr, operator: str, right: s.Expr) -> s.Expr:
    return s.Binary(left.type, operator, left, right)


def compare(left: s.Expr, operator: str, right: s.Expr) -> s.Expr:
    return s.Binary(INT, operator, left, right)


def cast(kind: Type, value: s.Expr) -> s.Expr:
    return value if value.type == kind else s.Cast(kind, value)


def constant(scope: Scope, kind: Type, low: float = 0.3, high: float = 0.9) -> s.Expr:
    return s.Const(kind, round(scope.random.uniform(low, high), 3))


def scaled(scope: Scope, value: s.Expr, low: float = 0.3, high: float = 0.9) -> s.Expr:
    return binary(constant(scope, value.type, low, high), "*", value)


def reaches(kind: Type, wanted: Wanted, writes: bool) -> bool:
    """Whether indexing and taking fields can lead from this type to a wanted one."""
    if wanted(kind):
        return True
    if isinstance(kind, Scalar | FunctionPointer | Tagged):
        return False
    if isinstance(kind, Struct):
        return any(reaches(field, wanted, writes) for _, field in kind.fields)
    if writes and isinstance(kind, Pointer) and kind.const:
        return False
    return reaches(kind.element, wanted, writes)


def find(scope: Scope, roots: list[Root], wanted: Wanted, writes: bool) -> tuple[s.Expr, Root]:
    """A random object of a wanted type, and the root that it is reached from."""
    roots = [root for root in roots if reaches(root.var.type, wanted, writes)]
    if not roots:
        raise Unavailable
    root = scope.random.choice(roots)
    found: s.Expr = root.var
    while not wanted(kind := found.type):
        if isinstance(kind, Struct):
            fields = [field for field in kind.fields if reaches(field[1], wanted, writes)]
            name, field = scope.random.choice(fields)
            found = s.Field(field, found, name)
        else:
            assert isinstance(kind, Pointer | Array)
            found = s.Index(kind.element, found, index(scope, kind.length))
    return found, root


def source(scope: Scope, kind: Type) -> s.Expr:
    return find(scope, list(scope.roots), lambda other: other == kind, writes=False)[0]


def target(scope: Scope, wanted: Wanted) -> tuple[s.Expr, Root]:
    roots = [root for root in scope.roots if root.assignable or not wanted(root.var.type)]
    return find(scope, [root for root in roots if root.writable], wanted, writes=True)


def real_target(scope: Scope) -> s.Expr:
    return target(scope, lambda kind: kind in scope.draft.reals)[0]


def pointer(
    scope: Scope, kind: Pointer, choices: bool = True, among: Sequence[Root] | None = None
) -> s.Expr:
    """Nothing keeps two of these apart: they may be equal, or overlap."""
    mixes = Feature.MIXED_POINTERS in scope.draft.features and kind.const
    if choices and mixes and scope.draft.chance(0.5):
        with suppress(Unavailable):
            return mixed_pointer(scope, kind)
    if choices and scope.draft.chance(0.2):
        options = pointer(scope, kind, False), pointer(scope, kind, False)
        return options[0] if len(set(options)) == 1 else s.Select(kind, condition(scope), *options)
    among = scope.roots if among is None else among
    roots = [root for root in among if root.addressable and (root.writable or kind.const)]
    if kind.length == 1:
        place, _ = find(scope, roots, lambda other: other == kind.element, not kind.const)
        return s.AddressOf(kind, place)

    def fits(other: Type) -> bool:
        if not isinstance(other, Pointer | Array) or other.element != kind.element:
            return False
        writable = isinstance(other, Array) or not other.const
        return other.length >= kind.length and (writable or kind.const)

    sequence, _ = find(scope, roots, fits, writes=False)
    assert isinstance(sequence.type, Pointer | Array)
    spare = sequence.type.length - kind.length
    if not spare or scope.draft.chance(0.3):
        return sequence
    return s.AddressOf(kind, s.Index(kind.element, sequence, index(scope, spare + 1)))


def mixed_pointer(scope: Scope, kind: Pointer) -> s.Expr:
    """Leads to constant memory on one path, and on the other to memory that may be active."""
    options = [
        pointer(scope, kind, False, [root for root in scope.roots if root.constant == constant])
        for constant in scope.random.sample((False, True), 2)
    ]
    return s.Select(kind, condition(scope), *options)


def unknown_function(scope: Scope, kind: FunctionPointer) -> s.Expr:
    """A pointer that is loaded, or chosen by a condition."""
    if scope.draft.chance(0.75):
        with suppress(Unavailable):
            return source(scope, kind)
    return s.Select(kind, condition(scope), *scope.random.sample(scope.draft.targets[kind], 2))


def index(scope: Scope, limit: int) -> s.Expr:
    """An integer in [0, limit)."""
    fitting = [(counter, limit - end) for counter, end in scope.counters if end <= limit]
    if fitting and scope.draft.chance(0.6):
        counter, spare = scope.random.choice(fitting)
        if scope.draft.chance(0.2):
            return binary(number(limit - 1), "-", counter)
        offset = scope.random.randint(0, spare)
        return binary(counter, "+", number(offset)) if offset else counter
    if limit == 1 or scope.draft.chance(0.6 + 0.2 * scope.indices):
        return number(scope.random.randrange(limit))
    return varying_index(scope, limit)


def varying_index(scope: Scope, limit: int) -> s.Expr:
    """An integer in [0, limit) that the compiler can't know."""
    scope = replace(scope, indices=scope.indices + 1)
    if limit >= SPAN and scope.draft.chance(0.5):
        return source(scope, INT)
    value = integer(scope)
    if scope.draft.chance(0.4):
        value = binary(value, scope.random.choice("++*^"), integer(scope))
    if limit & (limit - 1) == 0 and scope.draft.chance(0.5):
        return binary(value, "&", number(limit - 1))
    return binary(value, "%", number(limit))


def integer(scope: Scope) -> s.Expr:
    if scope.draft.device and scope.draft.chance(0.5):
        return s.Coordinate(INT, scope.random.choice(COORDINATES))
    if scope.counters and scope.draft.chance(0.4):
        return scope.random.choice(scope.counters)[0]
    if scope.indices < 2 and scope.draft.chance(0.12):
        positive = within(scope, Domain.POSITIVE, scope.draft.real_type(), 0)
        return s.Cast(INT, scaled(scope, positive, 2, 4))
    return source(scope, INT)


def condition(scope: Scope, rare: bool = False) -> s.Expr:
    """True about half of the time, or a quarter if it is `rare`."""
    if scope.draft.chance(0.12):
        return binary(condition(scope, not rare), "&&" if rare else "||", condition(scope, rare))
    if scope.draft.chance(0.3):
        operator = "==" if rare else scope.random.choice(("<", ">="))
        return compare(varying_index(scope, SPAN), operator, number(SPAN // 2))
    kind = scope.draft.real_type()
    left = real(scope, kind, scope.random.choice((0, 0, 1)))
    if rare:
        return compare(left, ">", constant(scope, kind, 0.6, 1.0))
    right = constant(scope, kind, -0.3, 0.5)
    if scope.draft.chance(0.6):
        right = binary(leaf(scope, kind), "+", right)
    return compare(left, scope.random.choice(("<", ">", "<=", ">=")), right)


def leaf(scope: Scope, kind: Type) -> s.Expr:
    stored, _ = find(scope, list(scope.roots), lambda other: other in scope.draft.reals, False)
    return cast(kind, stored)


def real(scope: Scope, kind: Type, size: int) -> s.Expr:
    """An expression of about `size` operations."""
    if size <= 0:
        return leaf(scope, kind)
    left = scope.random.randrange(size)
    right = size - 1 - left
    form = scope.random.choices(
        ("*", "+", "-", "/", "libm", "select", "negate", "cast", "integer"),
        (30, 10, 10, 7, 30, 5, 3, 3, 2),
    )[0]
    match form:
        case "/":
            divisor = within(scope, Domain.POSITIVE, kind, right)
            return binary(real(scope, kind, left), "/", divisor)
        case "libm":
            name = scope.random.choice(list(RULES))
            first, *rest = RULES[name].domains
            others = (within(scope, domain, kind, 0) for domain in rest)
            return s.Math(kind, name, (within(scope, first, kind, size - 1), *others))
        case "select":
            options = real(scope, kind, left), real(scope, kind, right)
            return s.Select(kind, condition(scope), *options)
        case "negate":
            return s.Negate(kind, real(scope, kind, size - 1))
        case "cast":
            return cast(kind, real(scope, scope.draft.real_type(), size - 1))
        case "integer":
            factor = s.Cast(kind, binary(varying_index(scope, SPAN), "+", number(1)))
            return binary(real(scope, kind, size - 1), "/", factor)
    return binary(real(scope, kind, left), form, real(scope, kind, right))


def within(scope: Scope, domain: Domain, kind: Type, size: int) -> s.Expr:
    value = real(scope, kind, size)
    if domain is Domain.ANY:
        return value
    if domain is Domain.SHIFTED:
        return binary(value, "-", constant(scope, kind, 0.05, 0.45))
    if domain is Domain.POSITIVE and size == 0:
        return binary(binary(value, "*", value), "+", constant(scope, kind, 0.5, 1.2))
    bounded = s.Math(kind, scope.random.choice(("sin", "cos", "tanh")), (value,))
    if domain is Domain.POSITIVE:
        return binary(bounded, "+", constant(scope, kind, 1.5, 2))
    return scaled(scope, bounded, 0.5, 0.85)
