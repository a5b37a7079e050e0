"""Shares the seeds among worker processes, and reports what they find."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from tempfile import TemporaryDirectory

from .case import make_case
from .harness.judge import Failure, judge
from .options import builds, cooperates, features, parse
from .report import describe, write_failure, write_run_all
from .shrink import shrink


def batches(options: Namespace) -> list[range]:
    seeds = range(options.seed, options.seed + options.count)
    size = min(options.batch, -(-options.count // options.jobs))
    return [seeds[start : start + size] for start in range(0, options.count, size)]


def test_batch(options: Namespace, folder: Path, seeds: range) -> list[Failure]:
    """A program is tried at no more levels once it has failed at one."""
    cases = [
        make_case(
            seed, options.device, cooperates(options, seed), features(options, seed), options.extra
        )
        for seed in seeds
    ]
    failures: list[Failure] = []
    for number, build in enumerate(builds(options)):
        binary = folder / f"{'device' if options.device else 'host'}{seeds[0]}{build.name}.bin"
        for failure in judge(cases, build, binary, order=seeds[0] + number) if cases else ():
            failures.append(failure)
            failed = {case.seed for case in failure.cases}
            cases = [case for case in cases if case.seed not in failed]
            if options.stop_at_first:
                cases = [case for case in cases if case.seed < min(failed)]
                break
        if build.runs:
            for leftover in folder.glob(f"{binary.stem}*"):
                leftover.unlink()
    return sorted(failures, key=lambda failure: failure.cases[0].seed)


def unwind_when_stopped() -> None:
    """So that a worker that the pool ends takes its compiler with it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))


def find_failures(options: Namespace, folder: Path) -> Iterator[Failure]:
    """In the order of their seeds."""
    with Pool(options.jobs, unwind_when_stopped) as pool:
        for failures in pool.imap(partial(test_batch, options, folder), batches(options)):
            if options.stop_at_first and failures:
                yield failures[0]
                return
            yield from failures


def shrink_some(failures: list[Failure], options: Namespace, folder: Path) -> None:
    alone = [failure for failure in failures if len(failure.cases) == 1]
    for failure in alone[: options.shrink_count]:
        small = shrink(failure, folder / "candidates.bin", options.shrink_seconds)
        path = write_failure(small, options.out, "-small")
        print(f"SHRUNK {describe(small)}\n  {path}", flush=True)


def main() -> int:
    options = parse()
    if options.build_only:
        options.build_only.mkdir(parents=True, exist_ok=True)
        write_run_all(options.build_only)
    failures: list[Failure] = []
    with TemporaryDirectory() as scratch:
        for failure in find_failures(options, options.build_only or Path(scratch)):
            failures.append(failure)
            print(f"FAIL {describe(failure)}\n  {write_failure(failure, options.out)}", flush=True)
        if not options.no_shrink:
            shrink_some(failures, options, Path(scratch))

    failed = {case.seed for failure in failures for case in failure.cases}
    tried = options.count
    if options.stop_at_first and failed:
        tried = max(failed) - options.seed + 1
        print(f"stopped at program {tried} of {options.count}")
    print(f"{tried - len(failed)} passed, {len(failed)} failed")
    return 1 if failed else 0
