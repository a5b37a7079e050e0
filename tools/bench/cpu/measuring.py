"""Runs one program, and reads its figures."""

import math
from argparse import Namespace
from dataclasses import dataclass

from ..comparison import Timing, judge
from ..folder import Folder

# Sums of millions of doubles in different orders agree to well within this.
TOLERANCE = 1e-9
QUICK_SCALE = 0.01


@dataclass
class Measurement:
    generated: Timing
    size: float | None
    """The workload's long dimension."""
    primal_ms: float | None
    hand_ms: float | None
    hand_mb: float | None
    generated_mb: float | None


def measure(
    folder: Folder, build: str, name: str, options: Namespace, work: float = 1, mode: str = "time"
) -> Measurement:
    """`work` multiplies the usual size, and the time allowed."""
    scale = work * (QUICK_SCALE if options.quick else 1)
    finished = folder.run(build, name, [mode, str(scale)], options.timeout * math.ceil(work))
    figures = finished.scalars()
    timing = judge(figures.get("generated_ms"), figures.get("error"), finished.problem, TOLERANCE)
    keys = ("size", "primal_ms", "hand_ms", "hand_mb", "generated_mb")
    return Measurement(timing, *map(figures.get, keys))


def quotient(above: float | None, below: float | None) -> float | None:
    return above / below if above and below else None


def show_mb(mb: float | None) -> str:
    return "-" if mb is None else f"{mb:.1f}"
