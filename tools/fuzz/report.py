"""What a run leaves on disk."""

import shlex
from pathlib import Path

from .harness.judge import Failure
from .harness.source import source_text

RUN_ALL = """#!/bin/sh
# Runs every batch of programs here. Any arguments go before each, as in: run-all compute-sanitizer
cd "$(dirname "$0")" || exit 1
good=0
bad=0
for batch in ./*.bin; do
  if timeout 300 "$@" "$batch"; then
    good=$((good + 1))
  else
    echo "FAIL $batch"
    bad=$((bad + 1))
  fi
done
echo "$good passed, $bad failed"
test "$bad" -eq 0
"""


def seeds_of(failure: Failure) -> str:
    first, last = failure.cases[0].seed, failure.cases[-1].seed
    return str(first) if first == last else f"{first}-{last}"


def describe(failure: Failure) -> str:
    extra = failure.cases[0].extra if len(failure.cases) == 1 else None
    subject = f"seed {seeds_of(failure)} {failure.build.name}"
    subject += f" with {extra.name}" if extra else ""
    return f"{subject}: {failure.verdict.value}: {failure.detail}"


def write_failure(failure: Failure, folder: Path, ending: str = "") -> Path:
    """Writes a source file whose first lines say how it fails and how to see that."""
    build = failure.build
    folder.mkdir(parents=True, exist_ok=True)
    source = folder.absolute() / f"seed{seeds_of(failure)}{build.name}{ending}{build.suffix}"
    binary = source.with_suffix(".bin")
    command = shlex.join(build.command(source, binary))
    if failure.thread_order is not None:
        order = f"ADPASS_EMU_SEED={failure.thread_order} " if build.suffix == ".cu" else ""
        command += f" && {order}{shlex.quote(str(binary))}"
    text = source_text(failure.cases, build.differences)
    source.write_text(f"// {describe(failure)}\n// {command}\n\n{text}")
    return source


def write_run_all(folder: Path) -> None:
    script = folder / "run-all"
    script.write_text(RUN_ALL)
    script.chmod(0o755)
