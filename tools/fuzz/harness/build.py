"""Command lines, and the running of them."""

import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Build:
    """One way to compile and run a source file."""

    name: str
    compiler: str
    flags: tuple[str, ...]
    suffix: str
    runs: bool
    differences: bool  # whether it checks the oracle against finite differences

    def command(self, source: Path, binary: Path) -> list[str]:
        return [self.compiler, str(source), "-o", str(binary), *self.flags]


@dataclass(frozen=True)
class Outcome:
    status: int | None  # None after a time-out
    output: str


def execute(words: list[str], seconds: float, variables: dict[str, str] | None = None) -> Outcome:
    """The command gets a process group, so that stopping it stops the compiler's children too."""
    with subprocess.Popen(
        words,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        env={**os.environ, **(variables or {})},
        start_new_session=True,
    ) as child:
        try:
            output, _ = child.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            return Outcome(None, "")
        finally:
            if child.returncode is None:
                os.killpg(child.pid, signal.SIGKILL)
    return Outcome(child.returncode, output)
