"""The command line, and the builds that it asks for."""

import argparse
import os
import shlex
import shutil
from pathlib import Path

from .generator.features import Feature, Features, choose_features
from .harness.build import Build
from .language.extra import BY_SEED, KINDS, NONE

BUILD = Path(__file__).resolve().parents[2] / "build"


def natural(text: str) -> int:
    if not 0 <= int(text) < 2**62:
        raise ValueError(text)
    return int(text)


def positive(text: str) -> int:
    if natural(text) == 0:
        raise ValueError(text)
    return int(text)


def feature_list(text: str) -> Features | None:
    """None leaves the choice to each seed."""
    if text == BY_SEED:
        return None
    return frozenset(() if text == NONE else map(Feature, text.split(",")))


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tools/fuzz/run", description="Test the plugin on random programs."
    )
    add = parser.add_argument
    add("--seed", type=natural, default=1, help="the first program's; the others count on (1)")
    add("--count", type=positive, default=100, help="how many programs (100)")
    add("--levels", default="0123", help="optimisation levels, from 0123sz (0123)")
    add(
        "--extra",
        choices=[BY_SEED, NONE, *KINDS],
        default=BY_SEED,
        metavar="KIND",
        help="the request that is checked beside both modes: one of %(choices)s (seed)",
    )
    names = ",".join(feature.value for feature in Feature)
    add(
        "--features",
        type=feature_list,
        metavar="LIST",
        help=f"what C programs have: seed, none, or some of {names} (seed)",
    )
    add("--flags", default="", help="more compiler flags, as in --flags='-g -DONLY_REVERSE'")
    add("--plugin", type=Path, default=BUILD / "lib/libADPass.so", help="(build/lib/libADPass.so)")
    add("--clang", default="clang-22", help="(clang-22)")
    add("--self-check", action="store_true", help="use no plugin, and test the tester")
    add("--device", action="store_true", help="generate CUDA device functions")
    add(
        "--cooperate",
        choices=["odd", "all", "none"],
        default="odd",
        help="the seeds whose device programs have barriers, shared memory and shuffles (odd)",
    )
    add("--emu", default=str(BUILD / "bin/adpass-emu"), help="(build/bin/adpass-emu)")
    add("--gpu", action="store_true", help="run device programs on this machine's GPU")
    add("--cuda-path", type=Path, default=Path("/usr/local/cuda"), help="(/usr/local/cuda)")
    add("--arch", default="sm_90", help="(sm_90)")
    add("--build-only", type=Path, metavar="FOLDER", help="leave binaries and a run-all script")
    add("--jobs", type=positive, default=os.cpu_count() or 1, help="(one for each core)")
    add("--batch", type=positive, default=50, help="the most programs in one source file (50)")
    add("--stop-at-first", action="store_true", help="stop at the first failure")
    add("--no-shrink", action="store_true", help="write failures out as they are")
    add("--shrink-count", type=natural, default=3, help="how many failures to shrink (3)")
    add("--shrink-seconds", type=positive, default=120, help="the time limit for each (120)")
    add("--out", type=Path, default=BUILD / "fuzz", help="where failures go (build/fuzz)")
    return parser


def emulated(options: argparse.Namespace) -> bool:
    return bool(options.device and not options.gpu and not options.build_only)


def cooperates(options: argparse.Namespace, seed: int) -> bool:
    wanted = options.cooperate == "all" or (options.cooperate == "odd" and seed % 2 == 1)
    return bool(options.device and wanted)


def features(options: argparse.Namespace, seed: int) -> Features:
    if options.device:
        return frozenset()
    return choose_features(seed) if options.features is None else frozenset(options.features)


def compiler(options: argparse.Namespace) -> str:
    return str(options.emu if emulated(options) else options.clang)


def parse() -> argparse.Namespace:
    parser = make_parser()
    options = parser.parse_args()
    if not options.levels or set(options.levels) - set("0123sz"):
        parser.error("--levels takes characters from 0123sz")
    if options.gpu and not options.device:
        parser.error("--gpu needs --device")
    if options.cooperate == "all" and not options.device:
        parser.error("--cooperate all needs --device")
    if options.features and options.device:
        parser.error("--features is for C programs, not --device")
    if not options.self_check and not options.plugin.is_file():
        parser.error(f"there is no plugin at {options.plugin}; run tools/build, or give --plugin")
    if not shutil.which(compiler(options)):
        parser.error(f"there is no compiler at {compiler(options)}")
    if options.device and not (options.cuda_path / "include").is_dir():
        parser.error(f"there is no CUDA toolkit at {options.cuda_path}; give --cuda-path")
    return options


def builds(options: argparse.Namespace) -> list[Build]:
    common = ["-w", *shlex.split(options.flags), "-lm"]
    if options.device:
        cuda = options.cuda_path.absolute()
        common += [f"--cuda-path={cuda}", f"--cuda-gpu-arch={options.arch}"]
        common += ["--driver-mode=g++", f"-L{cuda}/lib64", "-lcudart"]
        if not emulated(options):
            common.append(f"-Wl,-rpath,{cuda}/lib64")
    variants = {"": [f"-fpass-plugin={options.plugin.absolute()}"]}
    if options.self_check:
        variants = {"": ["-DSELF_CHECK"], "-differences": ["-DSELF_CHECK", "-DDIFFERENCES"]}
    return [
        Build(
            name=f"-O{level}{variant}",
            compiler=compiler(options),
            flags=(f"-O{level}", *flags, *common),
            suffix=".cu" if options.device else ".c",
            runs=not options.build_only,
            differences="-DDIFFERENCES" in flags,
        )
        for level in options.levels
        for variant, flags in variants.items()
    ]
