"""Makes a failing case smaller for as long as it fails in the same way."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from .case import Case
from .harness.judge import Failure, judge
from .language.extra import simpler_extras
from .language.reductions import reductions
from .oracle.dual import Unfair
from .oracle.trial import run_trial

# A compile has a fixed cost, so candidates are judged several at a time.
CANDIDATES_AT_ONCE = 8


def candidates(case: Case, values: bool, skipped: int) -> Iterator[Case]:
    """The smaller cases that the oracle accepts. Each one's seed is its place in their order."""
    points = [trial.point for trial in case.trials]
    simpler = [(case.program, points, extra) for extra in simpler_extras(case.extra)]
    simpler += [(case.program, [point], case.extra) for point in points if len(points) > 1]
    edited = ((program, points, case.extra) for program in reductions(case.program, values))
    for place, (program, kept, extra) in islice(enumerate(chain(simpler, edited)), skipped, None):
        try:
            yield Case(place, program, tuple(run_trial(program, point) for point in kept), extra)
        except Unfair:
            continue


def alike(found: Failure, original: Failure) -> bool:
    same_stage = found.thread_order == original.thread_order
    return len(found.cases) == 1 and found.verdict is original.verdict and same_stage


def first_alike(
    failure: Failure, pending: Iterator[Case], binary: Path, deadline: float
) -> Failure | None:
    while time.monotonic() < deadline and (batch := list(islice(pending, CANDIDATES_AT_ONCE))):
        for found in judge(batch, failure.build, binary, failure.thread_order or 0):
            if alike(found, failure):
                return found
    return None


def exhaust(failure: Failure, values: bool, binary: Path, deadline: float) -> Failure:
    """After a success the search goes on from the same place, and from the start at its end."""
    skipped = 0
    while True:
        pending = candidates(failure.cases[0], values, skipped)
        if smaller := first_alike(failure, pending, binary, deadline):
            failure, skipped = smaller, smaller.cases[0].seed
        elif skipped:
            skipped = 0
        else:
            return failure


def shrink(failure: Failure, binary: Path, seconds: float) -> Failure:
    """Statements go first, since that gains most. Simpler expressions then free more of them."""
    seed, deadline = failure.cases[0].seed, time.monotonic() + seconds
    for values in (False, True, False):
        failure = exhaust(failure, values, binary, deadline)
    return replace(failure, cases=(replace(failure.cases[0], seed=seed),))
