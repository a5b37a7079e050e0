"""Builds what is selected, runs it, and reports."""

import json
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from . import chart
from .cpu import building as cpu_building
from .cpu import suite as cpu_suite
from .folder import Folder
from .gpu import building as gpu_building
from .gpu import suite as gpu_suite
from .options import parse


def report(folder: Folder, device: str, options: Namespace) -> bool:
    results, passed = {"device": device}, True
    print(f"# {device}")
    run = cpu_suite.run if options.cpu else gpu_suite.run
    for section in run(folder, options):
        print(f"\n## {section.title}\n\n{section.text}", flush=True)
        results[section.title.lower()] = section.data
        passed &= section.passed
    if options.json:
        options.json.write_text(json.dumps(results, indent=2) + "\n")
    return passed


def carry_out(options: Namespace) -> bool:
    if options.chart:
        page, image = options.chart
        image.write_text(chart.draw(page.read_text(), options.cpu))
        return True
    build = cpu_building.build if options.cpu else gpu_building.build
    if options.build_only:
        folder = Folder(options.build_only)
        folder.add_runner()
        return build(folder, options)
    device_name = cpu_suite.device_name if options.cpu else gpu_suite.device_name
    device = "Emulator" if options.emulate else device_name()
    if options.built:
        return report(Folder(options.built), device, options)
    with tempfile.TemporaryDirectory(prefix="adpass-bench-") as scratch:
        folder = Folder(Path(scratch))
        build(folder, options)
        return report(folder, device, options)


def main() -> int:
    try:
        return 0 if carry_out(parse()) else 1
    except (OSError, ValueError) as error:
        print(f"tools/bench/run: {error}", file=sys.stderr)
        return 1
