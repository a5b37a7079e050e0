"""Times a simulation far too long to store, under -adpass-memory-budget."""

from argparse import Namespace
from dataclasses import asdict

from .. import markdown
from ..comparison import MEMORY, OURS, show_ms, show_result
from ..folder import Folder
from ..section import Section
from .building import BUDGET_BUILD
from .catalogue import BUDGETED
from .measuring import Measurement, measure, quotient, show_mb

USUAL_STEPS = 2000
HEADER = [
    "Run",
    "Steps",
    f"{OURS} (ms)",
    "A step (us)",
    "Ratio to default",
    OURS + MEMORY,
    "Hand-written (ms)",
    "Hand-written" + MEMORY,
]


def step_ms(result: Measurement) -> float | None:
    return quotient(result.generated.ms, result.size)


def cells(label: str, result: Measurement, default: Measurement) -> list[str]:
    return [
        f"{BUDGETED}, {label}",
        f"{result.size:,.0f}" if result.size else "-",
        show_ms(result.generated.ms),
        show_result(quotient(step_ms(result), 1e-3)),
        show_result(quotient(step_ms(result), step_ms(default)), result.generated.problem),
        show_mb(result.generated_mb),
        show_ms(result.hand_ms),
        show_mb(result.hand_mb),
    ]


def run(default: Measurement, folder: Folder, options: Namespace) -> Section:
    long = measure(folder, BUDGET_BUILD, BUDGETED, options, options.steps / USUAL_STEPS, "once")
    results = {"default": default, "budget": long}
    table = [HEADER, *(cells(label, each, default) for label, each in results.items())]
    data = {label: asdict(each) for label, each in results.items()}
    passed = not any(each.generated.problem for each in results.values())
    return Section("Budget", markdown.write(table), data, passed)
