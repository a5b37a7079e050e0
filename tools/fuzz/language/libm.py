"""The maths functions that programs call. One entry serves both the generator and the oracle."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto


class Domain(Enum):
    """Where the generator keeps an argument."""

    ANY = auto()
    SHIFTED = auto()  # anywhere, but moved by a constant so that it is unlikely to sit on a kink
    POSITIVE = auto()
    UNIT = auto()


Unary = Callable[[float], float]
# The second partials that aren't zero, by the positions of two arguments in rising order.
Curvatures = dict[tuple[int, int], float]


@dataclass(frozen=True)
class Rule:
    domains: tuple[Domain, ...]
    value: Callable[..., float]
    partials: Callable[..., tuple[float, ...]]
    curvatures: Callable[..., Curvatures]
    to_kink: Callable[..., float] | None = None


def to_integer(a: float) -> float:
    return abs(a - round(a))


def sign(a: float) -> float:
    return math.copysign(1, a)


def erf_slope(a: float) -> float:
    return 2 / math.sqrt(math.pi) * math.exp(-a * a)


def smooth(domain: Domain, value: Unary, slope: Unary, curvature: Unary) -> Rule:
    return Rule((domain,), value, lambda a: (slope(a),), lambda a: {(0, 0): curvature(a)})


def logarithm(value: Unary, scale: float) -> Rule:
    return smooth(Domain.POSITIVE, value, lambda a: 1 / a / scale, lambda a: -1 / a / a / scale)


def flat(*_: float) -> Curvatures:
    return {}


def pow_curvatures(a: float, b: float) -> Curvatures:
    return {
        (0, 0): b * (b - 1) * math.pow(a, b - 2),
        (0, 1): math.pow(a, b - 1) * (1 + b * math.log(a)),
        (1, 1): math.pow(a, b) * math.log(a) ** 2,
    }


def hypot_curvatures(a: float, b: float) -> Curvatures:
    cube = math.hypot(a, b) ** 3
    return {(0, 0): b * b / cube, (0, 1): -a * b / cube, (1, 1): a * a / cube}


def atan2_curvatures(a: float, b: float) -> Curvatures:
    fourth = (a * a + b * b) ** 2
    twist = 2 * a * b / fourth
    return {(0, 0): -twist, (0, 1): (a * a - b * b) / fourth, (1, 1): twist}


ANY, SHIFTED, POSITIVE, UNIT = Domain.ANY, Domain.SHIFTED, Domain.POSITIVE, Domain.UNIT

RULES = {
    "sin": smooth(ANY, math.sin, math.cos, lambda a: -math.sin(a)),
    "cos": smooth(ANY, math.cos, lambda a: -math.sin(a), lambda a: -math.cos(a)),
    "tan": smooth(
        UNIT, math.tan, lambda a: math.cos(a) ** -2, lambda a: 2 * math.tan(a) * math.cos(a) ** -2
    ),
    "asin": smooth(
        UNIT, math.asin, lambda a: 1 / math.sqrt(1 - a * a), lambda a: a * math.pow(1 - a * a, -1.5)
    ),
    "acos": smooth(
        UNIT,
        math.acos,
        lambda a: -1 / math.sqrt(1 - a * a),
        lambda a: -a * math.pow(1 - a * a, -1.5),
    ),
    "atan": smooth(ANY, math.atan, lambda a: 1 / (1 + a * a), lambda a: -2 * a / (1 + a * a) ** 2),
    "sinh": smooth(UNIT, math.sinh, math.cosh, math.sinh),
    "cosh": smooth(UNIT, math.cosh, math.sinh, math.cosh),
    "tanh": smooth(
        ANY,
        math.tanh,
        lambda a: math.cosh(a) ** -2,
        lambda a: -2 * math.tanh(a) * math.cosh(a) ** -2,
    ),
    "asinh": smooth(
        ANY, math.asinh, lambda a: 1 / math.hypot(1, a), lambda a: -a / math.hypot(1, a) ** 3
    ),
    "atanh": smooth(
        UNIT, math.atanh, lambda a: 1 / (1 - a * a), lambda a: 2 * a / (1 - a * a) ** 2
    ),
    "exp": smooth(UNIT, math.exp, math.exp, math.exp),
    "exp2": smooth(
        UNIT,
        lambda a: math.pow(2, a),
        lambda a: math.pow(2, a) * math.log(2),
        lambda a: math.pow(2, a) * math.log(2) ** 2,
    ),
    "expm1": smooth(UNIT, math.expm1, math.exp, math.exp),
    "log": logarithm(math.log, 1),
    "log2": logarithm(math.log2, math.log(2)),
    "log10": logarithm(math.log10, math.log(10)),
    "log1p": smooth(POSITIVE, math.log1p, lambda a: 1 / (1 + a), lambda a: -1 / (1 + a) ** 2),
    "sqrt": smooth(
        POSITIVE, math.sqrt, lambda a: 0.5 / math.sqrt(a), lambda a: -0.25 * math.pow(a, -1.5)
    ),
    "cbrt": smooth(
        POSITIVE,
        lambda a: math.pow(a, 1 / 3),
        lambda a: math.pow(a, -2 / 3) / 3,
        lambda a: -2 * math.pow(a, -5 / 3) / 9,
    ),
    "erf": smooth(ANY, math.erf, erf_slope, lambda a: -2 * a * erf_slope(a)),
    "erfc": smooth(UNIT, math.erfc, lambda a: -erf_slope(a), lambda a: 2 * a * erf_slope(a)),
    "fma": Rule(
        (ANY, ANY, ANY),
        lambda a, b, c: a * b + c,
        lambda a, b, c: (b, a, 1),
        lambda *_: {(0, 1): 1},
    ),
    "pow": Rule(
        (POSITIVE, UNIT),
        math.pow,
        lambda a, b: (b * math.pow(a, b - 1), math.pow(a, b) * math.log(a)),
        pow_curvatures,
    ),
    "hypot": Rule(
        (SHIFTED, ANY),
        math.hypot,
        lambda a, b: (a / math.hypot(a, b), b / math.hypot(a, b)),
        hypot_curvatures,
        math.hypot,
    ),
    "atan2": Rule(
        (ANY, POSITIVE),
        math.atan2,
        lambda a, b: (b / (a * a + b * b), -a / (a * a + b * b)),
        atan2_curvatures,
        lambda a, b: math.hypot(a, max(b, 0)),
    ),
    "fabs": Rule((SHIFTED,), abs, lambda a: (sign(a),), flat, abs),
    "fmin": Rule((SHIFTED, ANY), min, lambda a, b: (a < b, a > b), flat, lambda a, b: abs(a - b)),
    "fmax": Rule((SHIFTED, ANY), max, lambda a, b: (a > b, a < b), flat, lambda a, b: abs(a - b)),
    "floor": Rule((SHIFTED,), math.floor, lambda a: (0,), flat, to_integer),
    "ceil": Rule((SHIFTED,), math.ceil, lambda a: (0,), flat, to_integer),
    "copysign": Rule(
        (SHIFTED, SHIFTED),
        math.copysign,
        lambda a, b: (sign(a) * sign(b), 0),
        flat,
        lambda a, b: min(abs(a), abs(b)),
    ),
    "fmod": Rule(
        (SHIFTED, POSITIVE),
        math.fmod,
        lambda a, b: (1, -math.trunc(a / b)),
        flat,
        lambda a, b: to_integer(a / b) * abs(b) / (1 + abs(a / b)),
    ),
}
