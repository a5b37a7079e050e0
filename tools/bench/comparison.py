"""The times of several tools on each workload, and their table."""

import math
from dataclasses import dataclass, field
from statistics import geometric_mean

from .markdown import Table

OURS, PEER, JAX = "ADPass", "Peer", "JAX"
RATIO = " / hand"
"""Ends the heading of each column of ratios."""
MEMORY = " (MB)"
"""Ends the heading of each column of memory, which only the CPU's tables have."""

# Sums of millions of floats in different orders agree to about this.
TOLERANCE = 1e-3


@dataclass
class Timing:
    ms: float | None = None
    error: float | None = None
    problem: str = ""
    mentions_malloc: bool | None = None


@dataclass
class Row:
    name: str
    core: bool
    primal_ms: float | None = None
    hand_ms: float | None = None
    floor_ms: float | None = None
    timings: dict[str, Timing] = field(default_factory=dict)

    def ratio(self, tool: str) -> float | None:
        ms = self.timings.get(tool, Timing()).ms
        return ms / self.hand_ms if ms and self.hand_ms else None


def judge(ms: float | None, error: float | None, problem: str, limit: float = TOLERANCE) -> Timing:
    if ms is None or error is None:
        return Timing(problem=problem or "crashes")
    if not math.isfinite(error):
        return Timing(ms, problem="wrong")
    gap = f"{error:.1%}" if error >= 1e-3 else f"{error:.0e}"
    return Timing(ms, error, "" if error < limit else f"wrong by {gap}")


def show_ms(ms: float | None) -> str:
    return "-" if ms is None else f"{ms:.3f}"


def show_ratio(ratio: float) -> str:
    return f"{ratio:.{2 if ratio < 10 else 1 if ratio < 100 else 0}f}"


def show_result(ratio: float | None, problem: str = "") -> str:
    if ratio is None:
        return problem or "-"
    return show_ratio(ratio) + (f" ({problem})" if problem else "")


def ratio_cell(row: Row, tool: str) -> str:
    return show_result(row.ratio(tool), row.timings.get(tool, Timing()).problem)


def mean_cell(rows: list[Row], tool: str) -> str:
    """Only right results count, and the cell says so if that leaves some out."""
    ratios = [ratio for row in rows if (ratio := row.ratio(tool)) and not row.timings[tool].problem]
    if not ratios:
        return "-"
    note = f" ({len(ratios)} of {len(rows)})" if len(ratios) < len(rows) else ""
    return show_ratio(geometric_mean(ratios)) + note


def mean_rows(rows: list[Row], tools: list[str], before: int, after: int) -> Table:
    """`before` and `after` count the empty cells on each side of the means."""
    core, table = [row for row in rows if row.core], []
    for label, group in {"core": core, "all": rows}.items():
        if group and (label == "all" or core != rows):
            cells = [*[""] * before, *(mean_cell(group, tool) for tool in tools), *[""] * after]
            table.append([f"geometric mean, {label} {len(group)}", *cells])
    return table


def tabulate(rows: list[Row]) -> Table:
    tools = [tool for tool in (OURS, PEER, JAX) if any(tool in row.timings for row in rows)]
    times = [f"{name} (ms)" for name in ("Primal", "Floor", "Hand-written", OURS)]
    table = [["Workload", *times, *(tool + RATIO for tool in tools), "Calls malloc"]]
    for row in rows:
        ours = row.timings[OURS]
        cells = [show_ms(ms) for ms in (row.primal_ms, row.floor_ms, row.hand_ms, ours.ms)]
        cells += [ratio_cell(row, tool) for tool in tools]
        table.append(
            [row.name, *cells, {True: "yes", False: "no", None: "-"}[ours.mentions_malloc]]
        )
    return table + mean_rows(rows, tools, before=len(times), after=1)
