"""The program behind %check: compiles a source at each level, and runs it.

A level among the flags is the only one tried. A CUDA source is slow to compile, so on the emulator
it gets -O0 and one other level, which its name decides, unless all are asked for.
"""

import argparse
import os
import shlex
import subprocess
import sys
import zlib
from pathlib import Path

LEVELS = ("-O0", "-O1", "-O2", "-O3")
EMULATOR_SEEDS = (1, 2)
TIME_LIMIT_SECONDS = 300


def succeeds(step: str, command: list[str]) -> bool:
    # timeout(1) ends the compiler's child processes too, which subprocess would leave running.
    status = subprocess.run(["timeout", str(TIME_LIMIT_SECONDS), *command], check=False).returncode
    if status:
        outcome = "timed out" if status == 124 else f"exit status {status}"
        print(f"FAILED {step} ({outcome}): {shlex.join(command)}", file=sys.stderr, flush=True)
    return status == 0


def program_name(source: Path, flags: list[str], level: str) -> str:
    """Differs between two %check lines of one test, so that packing keeps both."""
    variant = f"-{zlib.crc32(os.fsencode(shlex.join(flags))):08x}" if flags else ""
    return f"{source.parent.name}-{source.stem}{variant}{level}.bin"


def levels_for(options: argparse.Namespace) -> list[str]:
    if given := [level for level in LEVELS if level in options.flags]:
        return given
    if options.source.suffix != ".cu" or not options.emulated or options.all_levels:
        return list(LEVELS)
    return [LEVELS[0], LEVELS[1 + zlib.crc32(os.fsencode(options.source.name)) % 3]]


def check_level(options: argparse.Namespace, level: str) -> bool:
    source: Path = options.source
    compiler = {".c": options.c, ".cu": options.cuda}.get(source.suffix, options.cxx)
    program = str(options.folder / program_name(source, options.flags, level))
    command = [*compiler, level, str(source), "-o", program, *options.flags, "-lm"]
    if not succeeds(f"to compile at {level}", command):
        return False
    if options.compile_only:
        return True
    if source.suffix == ".cu" and options.emulated:
        runs = [["env", f"ADPASS_EMU_SEED={seed}", program] for seed in EMULATOR_SEEDS]
    else:
        runs = [[program]]
    return all(succeeds(f"at {level}", run) for run in runs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for language in ("c", "cxx", "cuda"):
        parser.add_argument(f"--{language}", type=shlex.split, help="the compiler and its flags")
    parser.add_argument("--emulated", action="store_true", help="--cuda is adpass-emu")
    parser.add_argument("--all-levels", action="store_true")
    parser.add_argument("--compile-only", action="store_true")
    parser.add_argument("--folder", type=Path, required=True, help="where the programs go")
    parser.add_argument("source", type=Path)
    parser.add_argument("flags", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if options.source.suffix == ".cu" and not options.cuda:
        parser.error("there is no CUDA toolkit; the test should say `REQUIRES: cuda`")

    options.folder.mkdir(parents=True, exist_ok=True)
    failed = [level for level in levels_for(options) if not check_level(options, level)]
    if failed:
        print(f"{options.source.name} fails at", *failed, file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
