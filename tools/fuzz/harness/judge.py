"""Builds and runs a batch of cases together, and traces each failure to its case."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from ..case import Case
from .build import Build, Outcome, execute
from .source import source_text

WRONG_VALUE_STATUS = 3
COMPILE_SECONDS, COMPILE_SECONDS_EACH = 60, 4
RUN_SECONDS, RUN_SECONDS_EACH = 5, 0.5

CRASH = re.compile("Stack dump|PLEASE submit|error in backend|due to signal|LLVM ERROR|Sanitizer")
TELLING = re.compile("Assertion|UNREACHABLE|error|ERROR")
# Where a message comes from. A function's signature alone can fill the line.
PLACE = re.compile(r"^\S+\.cu?:[\d:]* |\S+ in function .*?\): ")


class Verdict(Enum):
    WRONG_VALUE = "wrong value"
    COMPILER_CRASH = "compiler crash"
    REFUSED = "refused"
    RUN_TIME_CRASH = "run-time crash"
    TIME_OUT = "time-out"


@dataclass(frozen=True)
class Failure:
    cases: tuple[Case, ...]  # more than one if they fail only together
    build: Build
    verdict: Verdict
    detail: str
    thread_order: int | None = None  # the emulator's seed, if the program ran


def telling_line(outcome: Outcome) -> str:
    lines = outcome.output.strip().splitlines() or [f"exit status {outcome.status}"]
    line = next(filter(TELLING.search, lines), lines[0])
    return PLACE.sub("", line)[:240]


def judge(cases: Sequence[Case], build: Build, binary: Path, order: int) -> Iterator[Failure]:
    """Yields failures in the cases' order, doing no more work than the next one takes.

    A batch that doesn't compile is halved until the culprits stand alone.
    """
    source = binary.with_suffix(build.suffix)
    source.write_text(source_text(cases, build.differences))
    seconds = COMPILE_SECONDS + COMPILE_SECONDS_EACH * len(cases)
    outcome = execute(build.command(source, binary), seconds)
    source.unlink()
    if outcome.status == 0:
        if build.runs:
            yield from run(cases, build, binary, order)
        return
    found = False
    if len(cases) > 1:
        for half in cases[: len(cases) // 2], cases[len(cases) // 2 :]:
            part = binary.with_stem(f"{binary.stem.partition('+')[0]}+{half[0].seed}")
            for failure in judge(half, build, part, order):
                found |= failure.thread_order is None
                yield failure
    if not found:
        yield compile_failure(tuple(cases), build, outcome)


def compile_failure(cases: tuple[Case, ...], build: Build, outcome: Outcome) -> Failure:
    if outcome.status is None:
        return Failure(cases, build, Verdict.TIME_OUT, "while compiling")
    crashed = outcome.status < 0 or CRASH.search(outcome.output)
    verdict = Verdict.COMPILER_CRASH if crashed else Verdict.REFUSED
    return Failure(cases, build, verdict, telling_line(outcome))


def run(cases: Sequence[Case], build: Build, binary: Path, order: int) -> Iterator[Failure]:
    """If the process doesn't end in good order, each case gets one of its own."""
    only = [str(cases[0].seed)] if len(cases) == 1 else []
    seconds = RUN_SECONDS + RUN_SECONDS_EACH * len(cases)
    variables = {"ADPASS_EMU_SEED": str(order)}
    outcome = execute([str(binary.absolute()), *only], seconds, variables)
    if outcome.status == 0:
        return
    found = False
    if outcome.status == WRONG_VALUE_STATUS:
        for case in cases:
            if line := re.search(rf"^FAIL {case.seed}: (.*)", outcome.output, re.MULTILINE):
                found = True
                yield Failure((case,), build, Verdict.WRONG_VALUE, line[1], order)
    elif len(cases) > 1:
        for case in cases:
            for failure in run([case], build, binary, order):
                found |= failure.verdict is not Verdict.WRONG_VALUE
                yield failure
    if found:
        return
    if outcome.status is None:
        yield Failure(tuple(cases), build, Verdict.TIME_OUT, "while running", order)
    else:
        yield Failure(tuple(cases), build, Verdict.RUN_TIME_CRASH, telling_line(outcome), order)
