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


@dataclass(frozen=True)
class Rule:
    domains: tuple[Domain, ...]
    value: Callable[..., float]
    partials: Callable[..., tuple[float, ...]]
    to_kink: Callable[..., float] | None = None


def to_integer(a: float) -> float:
    return abs(a - round(a))


def sign(a: float) -> float:
    return math.copysign(1, a)


def erf_slope(a: float) -> float:
    return 2 / math.sqrt(math.pi) * math.exp(-a * a)


ANY, SHIFTED, POSITIVE, UNIT = Domain.ANY, Domain.SHIFTED, Domain.POSITIVE, Domain.UNIT

RULES = {
    "sin": Rule((ANY,), math.sin, lambda a: (math.cos(a),)),
    "cos": Rule((ANY,), math.cos, lambda a: (-math.sin(a),)),
    "tan": Rule((UNIT,), math.tan, lambda a: (math.cos(a) ** -2,)),
    "asin": Rule((UNIT,), math.asin, lambda a: (1 / math.sqrt(1 - a * a),)),
    "acos": Rule((UNIT,), math.acos, lambda a: (-1 / math.sqrt(1 - a * a),)),
    "atan": Rule((ANY,), math.atan, lambda a: (1 / (1 + a * a),)),
    "sinh": Rule((UNIT,), math.sinh, lambda a: (math.cosh(a),)),
    "cosh": Rule((UNIT,), math.cosh, lambda a: (math.sinh(a),)),
    "tanh": Rule((ANY,), math.tanh, lambda a: (math.cosh(a) ** -2,)),
    "asinh": Rule((ANY,), math.asinh, lambda a: (1 / math.hypot(1, a),)),
    "atanh": Rule((UNIT,), math.atanh, lambda a: (1 / (1 - a * a),)),
    "exp": Rule((UNIT,), math.exp, lambda a: (math.exp(a),)),
    "exp2": Rule((UNIT,), lambda a: math.pow(2, a), lambda a: (math.pow(2, a) * math.log(2),)),
    "expm1": Rule((UNIT,), math.expm1, lambda a: (math.exp(a),)),
    "log": Rule((POSITIVE,), math.log, lambda a: (1 / a,)),
    "log2": Rule((POSITIVE,), math.log2, lambda a: (1 / a / math.log(2),)),
    "log10": Rule((POSITIVE,), math.log10, lambda a: (1 / a / math.log(10),)),
    "log1p": Rule((POSITIVE,), math.log1p, lambda a: (1 / (1 + a),)),
    "sqrt": Rule((POSITIVE,), math.sqrt, lambda a: (0.5 / math.sqrt(a),)),
    "cbrt": Rule((POSITIVE,), lambda a: math.pow(a, 1 / 3), lambda a: (math.pow(a, -2 / 3) / 3,)),
    "erf": Rule((ANY,), math.erf, lambda a: (erf_slope(a),)),
    "erfc": Rule((UNIT,), math.erfc, lambda a: (-erf_slope(a),)),
    "fma": Rule((ANY, ANY, ANY), lambda a, b, c: a * b + c, lambda a, b, c: (b, a, 1)),
    "pow": Rule(
        (POSITIVE, UNIT),
        math.pow,
        lambda a, b: (b * math.pow(a, b - 1), math.pow(a, b) * math.log(a)),
    ),
    "hypot": Rule(
        (SHIFTED, ANY),
        math.hypot,
        lambda a, b: (a / math.hypot(a, b), b / math.hypot(a, b)),
        math.hypot,
    ),
    "atan2": Rule(
        (ANY, POSITIVE),
        math.atan2,
        lambda a, b: (b / (a * a + b * b), -a / (a * a + b * b)),
        lambda a, b: math.hypot(a, max(b, 0)),
    ),
    "fabs": Rule((SHIFTED,), abs, lambda a: (sign(a),), abs),
    "fmin": Rule((SHIFTED, ANY), min, lambda a, b: (a < b, a > b), lambda a, b: abs(a - b)),
    "fmax": Rule((SHIFTED, ANY), max, lambda a, b: (a > b, a < b), lambda a, b: abs(a - b)),
    "floor": Rule((SHIFTED,), math.floor, lambda a: (0,), to_integer),
    "ceil": Rule((SHIFTED,), math.ceil, lambda a: (0,), to_integer),
    "copysign": Rule(
        (SHIFTED, SHIFTED),
        math.copysign,
        lambda a, b: (sign(a) * sign(b), 0),
        lambda a, b: min(abs(a), abs(b)),
    ),
    "fmod": Rule(
        (SHIFTED, POSITIVE),
        math.fmod,
        lambda a, b: (1, -math.trunc(a / b)),
        lambda a, b: to_integer(a / b) * abs(b) / (1 + abs(a / b)),
    ),
}
