"""Dual numbers that carry their own error bounds.

A number has a slope for each input that it depends on. Any correct derivative is a sum, over the
paths from that input, of products of partials; implementations differ in how they order and round
it. So beside each slope go the same sum over absolute values, and a first-order bound on its error.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

from ..language.ctype import FLOAT, Type
from ..language.libm import Rule, to_integer

LARGEST_VALUE = 1e3
LIBM_ULPS = 4
# A decision is safe when it is this many error bounds from a tie, and a finite difference's step.
TIE_ERRORS = 16
TIE_DISTANCE = 1e-6

FLOAT_BITS = struct.Struct("f")


class Unfair(Exception):
    """The program is undefined at this input, or correct compilers could disagree about it."""


# The derivative, its magnitude before cancellation, and its error.
Slope = tuple[float, float, float]


@dataclass(slots=True)
class Dual:
    value: float
    error: float
    slopes: dict[int, Slope]


# An operand, the result's partial with respect to it, and that partial's error.
Term = tuple[Dual, float, float]


def epsilon(kind: Type) -> float:
    return 2.0**-23 if kind is FLOAT else 2.0**-52


def rounded(kind: Type, value: float) -> float:
    return float(FLOAT_BITS.unpack(FLOAT_BITS.pack(value))[0] if kind is FLOAT else value)


def constant(kind: Type, value: float) -> Dual:
    return Dual(rounded(kind, value), 0.0, {})


def variable(number: int, value: float) -> Dual:
    return Dual(value, 0.0, {number: (1.0, 1.0, 0.0)})


def chain(kind: Type, value: float, terms: Sequence[Term], ulps: int = 1) -> Dual:
    """The chain rule, for an operation that rounds to `kind`."""
    if not abs(value) < LARGEST_VALUE:
        raise Unfair("a value is too large")
    unit = epsilon(kind) * ulps
    error = unit * abs(value)
    slopes: dict[int, Slope] = {}
    for operand, partial, partial_error in terms:
        gain = abs(partial)
        error += gain * operand.error
        noise = partial_error + unit * gain
        for number, (slope, size, slope_error) in operand.slopes.items():
            so_far = slopes.get(number, (0.0, 0.0, 0.0))
            slopes[number] = (
                so_far[0] + partial * slope,
                so_far[1] + gain * size,
                so_far[2] + gain * slope_error + noise * size,
            )
    return Dual(rounded(kind, value), error, slopes)


def require_clear(distance: float, *operands: Dual) -> None:
    """Rejects a decision that rounding, or a small move of the inputs, could turn."""
    error = sum(operand.error for operand in operands)
    exact = not error and not any(operand.slopes for operand in operands)
    if not exact and distance < TIE_ERRORS * error + TIE_DISTANCE:
        raise Unfair("too close to a tie")


def arithmetic(kind: Type, operator: str, a: Dual, b: Dual) -> Dual:
    if operator == "*":
        return chain(kind, a.value * b.value, ((a, b.value, b.error), (b, a.value, a.error)))
    if operator == "+":
        return chain(kind, a.value + b.value, ((a, 1, 0), (b, 1, 0)))
    if operator == "-":
        return chain(kind, a.value - b.value, ((a, 1, 0), (b, -1, 0)))
    if abs(b.value) < 1 / LARGEST_VALUE:
        raise Unfair("a divisor is too small")
    quotient, square = a.value / b.value, b.value * b.value
    by_a = a, 1 / b.value, b.error / square
    by_b = b, -quotient / b.value, (a.error + 2 * abs(quotient) * b.error) / square
    return chain(kind, quotient, (by_a, by_b), ulps=2)


def negate(kind: Type, a: Dual) -> Dual:
    return chain(kind, -a.value, ((a, -1, 0),))


def convert(a: Dual) -> Dual:
    """Between float and double. Either way, one of the modes rounds a derivative to float."""
    return chain(FLOAT, a.value, ((a, 1, 0),))


def truncate(a: Dual) -> int:
    require_clear(to_integer(a.value), a)
    return int(a.value)


def apply(kind: Type, rule: Rule, operands: Sequence[Dual]) -> Dual:
    at = [operand.value for operand in operands]
    if rule.to_kink:
        require_clear(rule.to_kink(*at), *operands)
    try:
        value, partials = rule.value(*at), rule.partials(*at)
        # A formula such as 1 - tanh^2 has an absolute error, however small its result.
        errors = [LIBM_ULPS * epsilon(kind)] * len(at)
        step = TIE_DISTANCE / 2
        for moved, operand in enumerate(operands):
            if operand.error:
                nearby = rule.partials(*at[:moved], at[moved] + step, *at[moved + 1 :])
                for i, partial in enumerate(partials):
                    errors[i] += abs(nearby[i] - partial) / step * operand.error
    except (ValueError, ArithmeticError) as error:
        raise Unfair("outside a function's domain") from error
    return chain(kind, value, list(zip(operands, partials, errors, strict=True)), LIBM_ULPS)
