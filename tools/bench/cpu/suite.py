"""Runs the selected programs, one at a time so that they don't share the caches."""

import platform
import re
from argparse import Namespace
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ..folder import Folder
from ..section import Section
from . import budget, scaling, workloads
from .building import PLAIN_BUILD, has
from .catalogue import BUDGET, BUDGETED, EIGEN, compared, scaled
from .measuring import Measurement, measure


def device_name() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()


def run(folder: Folder, options: Namespace) -> Iterator[Section]:
    @cache
    def at_usual_size(name: str) -> Measurement:
        return measure(folder, PLAIN_BUILD, name, options)

    skipped = set() if has(folder, EIGEN) else {EIGEN}
    sections = {workloads.run: compared(options.names), scaling.run: scaled(options.names)}
    for section, names in sections.items():
        if usual := {name: at_usual_size(name) for name in names if name not in skipped}:
            yield section(usual, folder, options)
    if BUDGET in options.names:
        yield budget.run(at_usual_size(BUDGETED), folder, options)
    if any(skipped.intersection(names) for names in sections.values()):
        note = f"`{EIGEN}` was not built. It needs Eigen's headers, in the folder `--eigen` names."
        yield Section("Skipped", note, [*skipped], passed=True)
