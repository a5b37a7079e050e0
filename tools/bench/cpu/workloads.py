"""Times each workload's generated derivative beside the hand-written one and the peer's."""

from argparse import Namespace
from dataclasses import asdict

from .. import markdown
from ..comparison import MEMORY, OURS, PEER, RATIO, Row, mean_rows, ratio_cell, show_ms
from ..folder import Folder
from ..section import Section
from .building import PEER_BUILD
from .catalogue import CORE
from .measuring import Measurement, measure, show_mb

Results = dict[str, dict[str, Measurement]]
"""By workload, then by tool."""


def tabulate(results: Results) -> markdown.Table:
    """Every ratio is to the hand code in ADPass's build, so that the tools' can be compared."""
    tools = [tool for tool in (OURS, PEER) if any(tool in each for each in results.values())]
    times = [f"{name} (ms)" for name in ("Primal", "Hand-written", OURS)]
    memory = [name + MEMORY for name in ("Hand-written", *tools)]
    table, rows = [["Workload", *times, *(tool + RATIO for tool in tools), *memory]], []
    for name, by_tool in results.items():
        ours = by_tool[OURS]
        timings = {tool: each.generated for tool, each in by_tool.items()}
        row = Row(name, name in CORE, hand_ms=ours.hand_ms, timings=timings)
        mbs = [by_tool[tool].generated_mb if tool in by_tool else None for tool in tools]
        cells = [show_ms(ms) for ms in (ours.primal_ms, ours.hand_ms, ours.generated.ms)]
        cells += [ratio_cell(row, tool) for tool in tools]
        table.append([name, *cells, *map(show_mb, [ours.hand_mb, *mbs])])
        rows.append(row)
    return table + mean_rows(rows, tools, before=len(times), after=len(memory))


def run(usual: dict[str, Measurement], folder: Folder, options: Namespace) -> Section:
    results = {name: {OURS: each} for name, each in usual.items()}
    for name, by_tool in results.items():
        if not options.no_peer and folder.record(PEER_BUILD, name):
            by_tool[PEER] = measure(folder, PEER_BUILD, name, options)
    text = markdown.write(tabulate(results))
    text += "\n\nMB is how far one derivative raises the peak of resident memory."
    data = {name: {tool: asdict(row[tool]) for tool in row} for name, row in results.items()}
    passed = not any(each.generated.problem for each in usual.values())
    return Section("Workloads", text, data, passed)
