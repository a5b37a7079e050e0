"""Dual numbers that carry their own error bounds.

A number has a slope for each input that it depends on. Any correct derivative is a sum, over the
paths from that input, of products of partials; implementations differ in how they order and round
it. So beside each slope go the same sum over absolute values, and a first-order bound on its error.

For second derivatives, the inputs move along a few directions. A number's drift is its derivative
along one of them, and its bends are those of its slopes. Both carry the same kind of bounds.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..language.ctype import FLOAT, Type
from ..language.libm import Rule, to_integer

LARGEST_VALUE = 1e3
LIBM_ULPS = 4
# A decision is safe when it is this many error bounds from a tie, and a finite difference's step.
TIE_ERRORS = 16
TIE_DISTANCE = 1e-6
NUDGE = TIE_DISTANCE / 2  # the step that shows how a partial depends on an operand's error

FLOAT_BITS = struct.Struct("f")


class Unfair(Exception):
    """The program is undefined at this input, or correct compilers could disagree about it."""


# The derivative, its magnitude before cancellation, and its error.
Slope = tuple[float, float, float]
Slopes = dict[int, Slope]
ZERO: Slope = (0.0, 0.0, 0.0)


@dataclass(slots=True)
class Dual:
    value: float
    error: float
    slopes: Slopes  # by input
    drifts: Slopes = field(default_factory=dict)  # by direction
    bends: dict[int, Slopes] = field(default_factory=dict)  # by direction, then by input


# An operand, the result's partial with respect to it, and that partial's error.
Term = tuple[Dual, float, float]
# Two operands, the result's second partial with respect to them, and its error.
Curve = tuple[Dual, Dual, float, float]


def epsilon(kind: Type) -> float:
    return 2.0**-23 if kind is FLOAT else 2.0**-52


def rounded(kind: Type, value: float) -> float:
    return float(FLOAT_BITS.unpack(FLOAT_BITS.pack(value))[0] if kind is FLOAT else value)


def constant(kind: Type, value: float) -> Dual:
    return Dual(rounded(kind, value), 0.0, {})


def variable(number: int, value: float, moves: Sequence[float]) -> Dual:
    """An input. `moves` holds its part of each direction."""
    drifts = {direction: (move, abs(move), 0.0) for direction, move in enumerate(moves)}
    return Dual(value, 0.0, {number: (1.0, 1.0, 0.0)}, drifts)


def add_product(sums: Slopes, factor: Slope, slopes: Slopes) -> None:
    partial, gain, noise = factor
    for key, (slope, size, error) in slopes.items():
        so_far = sums.get(key, ZERO)
        sums[key] = (
            so_far[0] + partial * slope,
            so_far[1] + gain * size,
            so_far[2] + gain * error + noise * (size + error),
        )


def chain(
    kind: Type, value: float, terms: Sequence[Term], curves: Sequence[Curve] = (), ulps: int = 1
) -> Dual:
    """The chain rule, for an operation that rounds to `kind`. `curves` lists ordered pairs."""
    if not abs(value) < LARGEST_VALUE:
        raise Unfair("a value is too large")
    unit = epsilon(kind) * ulps
    result = Dual(rounded(kind, value), unit * abs(value), {})
    for operand, partial, partial_error in terms:
        gain = abs(partial)
        factor = partial, gain, partial_error + unit * gain
        result.error += gain * operand.error
        add_product(result.slopes, factor, operand.slopes)
        if operand.drifts:
            add_product(result.drifts, factor, operand.drifts)
            for direction, bends in operand.bends.items():
                add_product(result.bends.setdefault(direction, {}), factor, bends)
    for operand, moving, curvature, error in curves:
        # How the partial by `operand` drifts. That product rounds, and so does the next.
        drifts: Slopes = {}
        gain = abs(curvature)
        add_product(drifts, (curvature, gain, error + 2 * unit * gain), moving.drifts)
        for direction, drift in drifts.items():
            add_product(result.bends.setdefault(direction, {}), drift, operand.slopes)
    return result


def require_clear(distance: float, *operands: Dual) -> None:
    """Rejects a decision that rounding, or a small move of the inputs, could turn."""
    error = sum(operand.error for operand in operands)
    exact = not error and not any(operand.slopes for operand in operands)
    if not exact and distance < TIE_ERRORS * error + TIE_DISTANCE:
        raise Unfair("too close to a tie")


def arithmetic(kind: Type, operator: str, a: Dual, b: Dual) -> Dual:
    if operator == "*":
        terms = (a, b.value, b.error), (b, a.value, a.error)
        return chain(kind, a.value * b.value, terms, ((a, b, 1, 0), (b, a, 1, 0)))
    if operator == "+":
        return chain(kind, a.value + b.value, ((a, 1, 0), (b, 1, 0)))
    if operator == "-":
        return chain(kind, a.value - b.value, ((a, 1, 0), (b, -1, 0)))
    if abs(b.value) < 1 / LARGEST_VALUE:
        raise Unfair("a divisor is too small")
    quotient, square = a.value / b.value, b.value * b.value
    by_a = a, 1 / b.value, b.error / square
    by_b = b, -quotient / b.value, (a.error + 2 * abs(quotient) * b.error) / square
    cube = square * abs(b.value)
    mixed = -1 / square, 2 * b.error / cube
    twice = b, b, 2 * quotient / square, (2 * a.error + 6 * abs(quotient) * b.error) / cube
    return chain(kind, quotient, (by_a, by_b), ((a, b, *mixed), (b, a, *mixed), twice), ulps=2)


def negate(kind: Type, a: Dual) -> Dual:
    return chain(kind, -a.value, ((a, -1, 0),))


def convert(a: Dual) -> Dual:
    """Between float and double. Either way, one of the modes rounds a derivative to float."""
    return chain(FLOAT, a.value, ((a, 1, 0),))


def truncate(a: Dual) -> int:
    require_clear(to_integer(a.value), a)
    return int(a.value)


def curves_of(kind: Type, rule: Rule, operands: Sequence[Dual]) -> list[Curve]:
    at = [operand.value for operand in operands]
    curvatures = rule.curvatures(*at)
    # These come from differentiating some formula for the partials, whose terms may cancel.
    size = 1 + sum(map(abs, (*rule.partials(*at), *curvatures.values())))
    errors = dict.fromkeys(curvatures, LIBM_ULPS * epsilon(kind) * size)
    for moved, operand in enumerate(operands):
        if operand.error:
            for pair, nearby in rule.curvatures(*nudged(at, moved)).items():
                errors[pair] += abs(nearby - curvatures[pair]) / NUDGE * operand.error
    return [
        (operands[i], operands[j], curvature, errors[pair])
        for pair, curvature in curvatures.items()
        for i, j in sorted({pair, pair[::-1]})
    ]


def nudged(at: list[float], moved: int) -> list[float]:
    return [*at[:moved], at[moved] + NUDGE, *at[moved + 1 :]]


def apply(kind: Type, rule: Rule, operands: Sequence[Dual]) -> Dual:
    at = [operand.value for operand in operands]
    if rule.to_kink:
        require_clear(rule.to_kink(*at), *operands)
    try:
        value, partials = rule.value(*at), rule.partials(*at)
        # A formula such as 1 - tanh^2 has an absolute error, however small its result.
        errors = [LIBM_ULPS * epsilon(kind)] * len(at)
        for moved, operand in enumerate(operands):
            if operand.error:
                nearby = rule.partials(*nudged(at, moved))
                for i, partial in enumerate(partials):
                    errors[i] += abs(nearby[i] - partial) / NUDGE * operand.error
        drifting = any(operand.drifts for operand in operands)
        curves = curves_of(kind, rule, operands) if drifting else []
    except (ValueError, ArithmeticError) as error:
        raise Unfair("outside a function's domain") from error
    return chain(kind, value, list(zip(operands, partials, errors, strict=True)), curves, LIBM_ULPS)
