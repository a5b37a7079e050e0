"""Counts a gradient's bit patterns over many runs, with and without -adpass-deterministic."""

import math
from dataclasses import asdict, dataclass

from .. import markdown
from ..comparison import TOLERANCE, show_ms, show_ratio
from ..folder import Folder
from ..process import Finished
from ..section import Section
from .building import DETERMINISTIC_BUILD, PLAIN_BUILD
from .catalogue import REPEATED

HEADER = [
    "Program",
    "Runs",
    "Patterns, default",
    "Patterns, deterministic",
    "Relative difference",
    "Default (ms)",
    "Deterministic (ms)",
    "Ratio",
]


@dataclass
class Repeats:
    problem: str
    runs: float | None
    patterns: float | None
    ms: float | None


@dataclass
class Pair:
    name: str
    default: Repeats
    deterministic: Repeats
    difference: float | None

    def agrees(self) -> bool:
        return self.difference is not None and self.difference < TOLERANCE


def summarise(finished: Finished) -> Repeats:
    figures = finished.scalars()
    return Repeats(finished.problem, *map(figures.get, ("runs", "patterns", "ms")))


def difference(first: Finished, second: Finished) -> float | None:
    """The largest for any of the gradient's arrays. One that is zero or not finite is infinite."""
    if first.problem or second.problem:
        return None
    others, gaps = second.numbers(), []
    for key, values in first.numbers().items():
        if key.startswith("gradient"):
            gap, size = math.dist(values, others[key]), math.hypot(*values)
            gaps.append(gap / size if size and math.isfinite(gap) else math.inf)
    return max(gaps)


def compare(name: str, folder: Folder, seconds: int) -> Pair:
    default = folder.run(PLAIN_BUILD, name, ["repeat"], seconds)
    fixed = folder.run(DETERMINISTIC_BUILD, name, ["repeat"], seconds)
    return Pair(name, summarise(default), summarise(fixed), difference(default, fixed))


def cells(pair: Pair) -> list[str]:
    default, fixed = pair.default, pair.deterministic
    verdict = "" if pair.agrees() else " (wrong)"
    return [
        pair.name,
        f"{default.runs or 0:.0f}",
        *(each.problem or f"{each.patterns:.0f}" for each in (default, fixed)),
        "-" if pair.difference is None else f"{pair.difference:.1e}{verdict}",
        show_ms(default.ms),
        show_ms(fixed.ms),
        show_ratio(fixed.ms / default.ms) if fixed.ms and default.ms else "-",
    ]


def run(folder: Folder, seconds: int) -> Section:
    pairs = [compare(name, folder, seconds) for name in REPEATED]
    passed = all(pair.agrees() and pair.deterministic.patterns == 1 for pair in pairs)
    text = markdown.write([HEADER, *map(cells, pairs)])
    return Section("Determinism", text, [*map(asdict, pairs)], passed)
