"""Makes a failing case smaller for as long as it fails in the same way."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from .case import Case
from .harness.judge import Failure, judge
from .language.reductions import reductions
from .oracle.dual import Unfair
from .oracle.trial import run_trial

# A compile has a fixed cost, so candidates are judged several at a time.
CANDIDATES_AT_ONCE = 8


def candidates(case: Case, skipped: int) -> Iterator[Case]:
    """The smaller cases that the oracle accepts. Each one's seed is its place in their order."""
    single = [(case.program, (trial,)) for trial in case.trials] if len(case.trials) > 1 else []
    for place, (program, trials) in islice(enumerate(single), skipped, None):
        yield Case(place, program, trials)
    skipped = max(0, skipped - len(single))
    for place, program in islice(enumerate(reductions(case.program), len(single)), skipped, None):
        try:
            yield Case(place, program, tuple(run_trial(program, old.point) for old in case.trials))
        except Unfair:
            continue


def alike(found: Failure, original: Failure) -> bool:
    ran = found.thread_order == original.thread_order
    return len(found.cases) == 1 and found.verdict is original.verdict and ran


def first_smaller(failure: Failure, skipped: int, binary: Path, deadline: float) -> Failure | None:
    pending = candidates(failure.cases[0], skipped)
    while time.monotonic() < deadline and (batch := list(islice(pending, CANDIDATES_AT_ONCE))):
        for found in judge(batch, failure.build, binary, failure.thread_order or 0):
            if alike(found, failure):
                return found
    return None


def shrink(failure: Failure, binary: Path, seconds: float) -> Failure:
    """After a success the search goes on from the same place, and starts again once at the end."""
    seed, deadline, skipped = failure.cases[0].seed, time.monotonic() + seconds, 0
    while True:
        if smaller := first_smaller(failure, skipped, binary, deadline):
            failure, skipped = smaller, smaller.cases[0].seed
        elif skipped:
            skipped = 0
        else:
            return replace(failure, cases=(replace(failure.cases[0], seed=seed),))
