"""The one request that a program gets beside the two plain ones: a wide one, or a nested one.

It works on layers: copies of the active buffers, of which layer 0 is the primal. An inner request
has layer 1 for its shadows. The outer request gives each of those layers a shadow in each lane.
"""

from dataclasses import dataclass
from enum import Enum, auto
from random import Random

from .entry import POINTER_ARGUMENTS


class Mode(Enum):
    FORWARD = "__fwddiff"
    REVERSE = "__autodiff"


class Passing(Enum):
    """How a pointer's shadows are passed."""

    LISTED = auto()
    CONSTANT_STRIDE = auto()
    RUN_TIME_STRIDE = auto()


class Seeds(Enum):
    """What a wide reverse request passes for the result."""

    NONE = auto()
    ONE = auto()
    EACH = auto()


@dataclass(frozen=True)
class Kind:
    outer: Mode
    inner: Mode | None = None
    widths: tuple[int, ...] = ()


# harness/requests.h has room for eight layers.
WIDTHS = (1, 2, 2, 3, 3, 4, 4, 5, 7)
KINDS = {
    "forward-width": Kind(Mode.FORWARD, widths=WIDTHS),
    "reverse-width": Kind(Mode.REVERSE, widths=WIDTHS),
    "forward-over-reverse": Kind(Mode.FORWARD, Mode.REVERSE),
    "forward-over-forward": Kind(Mode.FORWARD, Mode.FORWARD),
    "reverse-over-forward": Kind(Mode.REVERSE, Mode.FORWARD),
    "reverse-over-reverse": Kind(Mode.REVERSE, Mode.REVERSE),
    "width-over-reverse": Kind(Mode.FORWARD, Mode.REVERSE, widths=(2, 3)),
}
BY_SEED, NONE = "seed", "none"


@dataclass(frozen=True)
class Extra:
    name: str
    width: int = 1
    passing: tuple[Passing, ...] = (Passing.LISTED,) * len(POINTER_ARGUMENTS)
    seeds: Seeds = Seeds.EACH

    @property
    def kind(self) -> Kind:
        return KINDS[self.name]

    @property
    def primal_layers(self) -> int:
        """How many layers the outer request differentiates."""
        return 2 if self.kind.inner else 1

    @property
    def layers(self) -> int:
        return self.primal_layers * (1 + self.width)

    def shadow(self, layer: int, lane: int) -> int:
        return self.primal_layers + layer * self.width + lane


def choose_extra(seed: int, wanted: str) -> Extra | None:
    """`wanted` is a kind's name, BY_SEED or NONE. Consecutive seeds take the kinds in turn."""
    if wanted == NONE:
        return None
    name = list(KINDS)[seed % len(KINDS)] if wanted == BY_SEED else wanted
    if not KINDS[name].widths:
        return Extra(name)
    random = Random(f"extra {seed}")
    listed, *strided = Passing
    forms = random.choice(([listed], strided, list(Passing)))
    passing = tuple(random.choice(forms) for _ in POINTER_ARGUMENTS)
    seeds = random.choices(list(Seeds), (1, 1, 2))[0]
    return Extra(name, random.choice(KINDS[name].widths), passing, seeds)


def simpler_extras(extra: Extra | None) -> list[Extra | None]:
    if not extra:
        return []
    plain = Extra(extra.name, min(extra.width, 2))
    return [None] if plain == extra else [None, plain]
