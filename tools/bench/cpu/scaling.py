"""Shows whether a derivative's cost keeps in step with its primal's as the work grows."""

from argparse import Namespace
from dataclasses import asdict

from .. import markdown
from ..comparison import MEMORY, OURS, show_result
from ..folder import Folder
from ..section import Section
from .building import PLAIN_BUILD
from .measuring import Measurement, measure, quotient, show_mb

FACTOR = 10
HEADER = [
    "Workload",
    *(f"{OURS} / primal, {work}x" for work in (1, FACTOR)),
    "Growth",
    "Growth, hand-written",
    *(f"{OURS}, {work}x{MEMORY}" for work in (1, FACTOR)),
]
NOTE = f"Growth is a derivative's time over its primal's at {FACTOR}x the work, over that at 1x."


def cells(name: str, small: Measurement, large: Measurement) -> list[str]:
    ours = [quotient(each.generated.ms, each.primal_ms) for each in (small, large)]
    hand = [quotient(each.hand_ms, each.primal_ms) for each in (small, large)]
    return [
        name,
        show_result(ours[0], small.generated.problem),
        show_result(ours[1], large.generated.problem),
        *(show_result(quotient(after, before)) for before, after in (ours, hand)),
        *(show_mb(each.generated_mb) for each in (small, large)),
    ]


def run(usual: dict[str, Measurement], folder: Folder, options: Namespace) -> Section:
    pairs = {
        name: (small, measure(folder, PLAIN_BUILD, name, options, FACTOR))
        for name, small in usual.items()
    }
    table = markdown.write([HEADER, *(cells(name, *pair) for name, pair in pairs.items())])
    data = {name: [*map(asdict, pair)] for name, pair in pairs.items()}
    passed = not any(each.generated.problem for pair in pairs.values() for each in pair)
    return Section("Scaling", f"{table}\n\n{NOTE}", data, passed)
