"""Runs a compiler or a benchmark, which may crash or hang."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Finished:
    output: str = ""
    messages: str = ""
    problem: str = ""
    """Empty after a success, and otherwise short enough for a table's cell."""

    def numbers(self) -> dict[str, list[float]]:
        """Reads the lines that have a key and numbers, and skips any others."""
        found = {}
        for key, *words in filter(None, map(str.split, self.output.splitlines())):
            try:
                found[key] = [float(word) for word in words]
            except ValueError:
                continue
        return found

    def scalars(self) -> dict[str, float]:
        return {key: values[0] for key, values in self.numbers().items() if len(values) == 1}


def execute(command: Sequence[str | Path], seconds: float) -> Finished:
    pipe = subprocess.PIPE
    # A session of its own lets the command be stopped with its children.
    with subprocess.Popen(
        command, stdout=pipe, stderr=pipe, errors="replace", start_new_session=True
    ) as child:
        try:
            output, messages = child.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            return Finished(*child.communicate(), problem="times out")
        except KeyboardInterrupt:
            os.killpg(child.pid, signal.SIGKILL)
            raise
    return Finished(output, messages, "crashes" if child.returncode else "")


def explain(subject: str, finished: Finished) -> None:
    """Says why something failed, in the few lines most likely to name the cause."""
    if finished.problem:
        lines = finished.messages.splitlines()
        causes = [line for line in lines if "error" in line.lower()] or lines
        details = "".join(f"\n  {line[:200]}" for line in causes[:3])
        print(f"{subject} {finished.problem}{details}", file=sys.stderr)
