"""Times each workload's generated kernel beside the hand-written one, the peer's and JAX's."""

import sys
from argparse import Namespace
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

from .. import markdown
from ..comparison import JAX, OURS, PEER, Row, Timing, judge, tabulate
from ..folder import Folder
from ..process import execute
from ..section import Section
from .building import PEER_BUILD, PLAIN_BUILD
from .catalogue import CORE

JAX_SCRIPT = Path(__file__).with_name("with_jax.py")


def time_build(
    folder: Folder, build: str, name: str, heap: bool, seconds: int
) -> tuple[Timing, dict[str, float]]:
    finished = folder.run(build, name, ["time-with-heap" if heap else "time"], seconds)
    figures = finished.scalars()
    timing = judge(figures.get("generated_ms"), figures.get("error"), finished.problem)
    timing.mentions_malloc = mentions_malloc(folder, build, name)
    return timing, figures


def mentions_malloc(folder: Folder, build: str, name: str) -> bool | None:
    record = folder.record(build, name)
    return record.mentions_malloc if record else None


def time_ours(folder: Folder, name: str, seconds: int) -> tuple[Timing, dict[str, float]]:
    """To need a heap is a failure, but the time with one is still worth knowing."""
    timing, figures = time_build(folder, PLAIN_BUILD, name, False, seconds)
    if timing.ms is None and timing.mentions_malloc:
        timing, _ = time_build(folder, PLAIN_BUILD, name, True, seconds)
        timing.problem = timing.problem or "needs a large heap"
    return timing, figures


def time_peer(folder: Folder, name: str, seconds: int) -> Timing:
    heap = bool(mentions_malloc(folder, PEER_BUILD, name))
    return time_build(folder, PEER_BUILD, name, heap, seconds)[0]


def add_jax(rows: list[Row], folder: Folder, options: Namespace) -> None:
    """One process takes all the workloads, since JAX is slow to start."""
    programs = [folder.binary(PLAIN_BUILD, row.name) for row in rows]
    platform = "cpu" if options.emulate else "cuda"
    seconds = options.timeout * (1 + len(rows))
    finished = execute([sys.executable, JAX_SCRIPT, platform, *programs], seconds)
    figures = finished.scalars()
    for row in rows:
        ms, error = figures.get(f"{row.name}.ms"), figures.get(f"{row.name}.error")
        row.timings[JAX] = judge(ms, error, finished.problem)
    if any(row.timings[JAX].ms is None for row in rows):
        print(finished.messages[-4000:], file=sys.stderr)


def describe(bytes_per_ms: float, heap_bytes: float) -> str:
    return (
        "The floor is the time to move the bytes that a derivative must read and write, at the"
        f" {bytes_per_ms / 1e6:,.0f} GB/s of a copy on the device. ADPass's kernels ran with a"
        f" device heap of {heap_bytes:,.0f} bytes, and the last column is about their PTX."
    )


def run(names: list[str], folder: Folder, options: Namespace) -> Section:
    ours = {name: time_ours(folder, name, options.timeout) for name in names}
    bytes_per_ms = max(figures.get("bytes_per_ms", 0) for _, figures in ours.values())
    heap_bytes = max(figures.get("heap_bytes", 0) for _, figures in ours.values())
    rows = []
    for name, (timing, figures) in ours.items():
        row = Row(name, name in CORE, figures.get("primal_ms"), figures.get("hand_ms"))
        row.floor_ms = figures["bytes"] / bytes_per_ms if "bytes_per_ms" in figures else None
        row.timings[OURS] = timing
        if not options.no_peer and folder.record(PEER_BUILD, name):
            row.timings[PEER] = time_peer(folder, name, options.timeout)
        rows.append(row)
    if not options.no_jax and find_spec("jax"):
        add_jax([row for row in rows if row.hand_ms], folder, options)
    text = markdown.write(tabulate(rows))
    if bytes_per_ms:
        text += "\n\n" + describe(bytes_per_ms, heap_bytes)
    data = {"bytes_per_ms": bytes_per_ms, "heap_bytes": heap_bytes, "rows": [*map(asdict, rows)]}
    return Section("Kernels", text, data, not any(row.timings[OURS].problem for row in rows))
