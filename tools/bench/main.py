"""Builds what is selected, runs it, and reports."""

import json
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from . import chart
from .folder import Folder
from .gpu import building, suite
from .options import parse


def report(folder: Folder, device: str, options: Namespace) -> bool:
    results, passed = {"device": device}, True
    print(f"# {device}")
    for section in suite.run(folder, options):
        print(f"\n## {section.title}\n\n{section.text}", flush=True)
        results[section.title.lower()] = section.data
        passed &= section.passed
    if options.json:
        options.json.write_text(json.dumps(results, indent=2) + "\n")
    return passed


def carry_out(options: Namespace) -> bool:
    if options.chart:
        page, image = options.chart
        image.write_text(chart.draw(page.read_text()))
        return True
    if options.build_only:
        folder = Folder(options.build_only)
        folder.add_runner()
        return building.build(folder, options)
    device = "Emulator" if options.emulate else suite.device_name()
    if options.built:
        return report(Folder(options.built), device, options)
    with tempfile.TemporaryDirectory(prefix="adpass-bench-") as scratch:
        folder = Folder(Path(scratch))
        building.build(folder, options)
        return report(folder, device, options)


def main() -> int:
    try:
        return 0 if carry_out(parse()) else 1
    except (OSError, ValueError) as error:
        print(f"tools/bench/run: {error}", file=sys.stderr)
        return 1
