"""The command line."""

import argparse
import os
import shutil
from pathlib import Path

from .cpu import building as cpu_building
from .cpu import catalogue as cpu
from .folder import PACKAGE, Folder
from .gpu import building as gpu_building
from .gpu import catalogue as gpu

BUILD = PACKAGE.parent.parent / "build"
EIGEN = Path("/usr/include/eigen3")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def absolute(text: str) -> Path:
    return Path(text).absolute()


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tools/bench/run",
        description="Build, check and time the benchmarks, and print the results in Markdown.",
    )
    on_gpu, on_cpu = (
        f"any of {', '.join(each.NAMES)} (all but {', '.join(each.EXTRAS)})" for each in (gpu, cpu)
    )
    names = f"{on_gpu}; with --cpu, {on_cpu}"
    parser.add_argument("names", nargs="*", metavar="NAME", help=names)

    add = parser.add_argument_group("what to do").add_mutually_exclusive_group().add_argument
    keeps = "leave programs and a `run` script; what is there and not rebuilt is kept"
    add("--build-only", type=absolute, metavar="FOLDER", help=keeps)
    add("--built", type=absolute, metavar="FOLDER", help="run what --build-only left")
    add("--emulate", action="store_true", help="check small sizes on the emulator, with no GPU")
    add("--chart", type=Path, nargs=2, metavar=("PAGE", "SVG"), help="draw a page's ratios")

    add = parser.add_argument_group("on the CPU").add_argument
    add("--cpu", action="store_true", help="take the CPU's workloads or table, with no CUDA")
    add("--quick", action="store_true", help="check a hundredth of the work, built at -O1")
    add("--budget", default="64M", metavar="SIZE", help="of memory, for budget; '' for none (64M)")
    add("--steps", type=positive, default=1_000_000, help="for budget (1000000)")
    add("--eigen", type=absolute, default=EIGEN, metavar="FOLDER", help=f"({EIGEN})")

    add = parser.add_argument_group("running").add_argument
    add("--json", type=Path, metavar="FILE", help="also save the results there")
    add("--no-jax", action="store_true", help="skip JAX, though it is installed")
    add("--no-peer", action="store_true", help="skip the peer, though it is built")
    allowed = "for each program, and longer in step with its work (30)"
    add("--timeout", type=positive, default=30, metavar="SECONDS", help=allowed)

    add = parser.add_argument_group("building").add_argument
    add("--plugin", type=absolute, default=BUILD / "lib/libADPass.so", help="(in build/lib)")
    add("--clang", default="clang-22", help="(clang-22)")
    add("--emu", default=str(BUILD / "bin/adpass-emu"), help="(in build/bin)")
    add("--cuda-path", type=absolute, default=Path("/usr/local/cuda"), help="(/usr/local/cuda)")
    add("--arch", default="sm_90", help="(sm_90)")
    add("--flags", default="", help="more flags for ADPass's builds, as in --flags=-g")
    add("--jobs", type=positive, default=os.cpu_count() or 1, help="(one for each core)")
    add("--peer", type=absolute, metavar="PLUGIN", help="a plugin that takes __enzyme_autodiff")
    add("--peer-clang", help="the clang that it was built for (as --clang)")
    add("--peer-cuda", type=absolute, help="a toolkit which that clang accepts (as --cuda-path)")
    return parser


def missing(plugin: Path, clang: str, cuda: Path | None) -> str:
    if not plugin.is_file():
        return f"there is no plugin at {plugin}"
    if not shutil.which(clang):
        return f"there is no compiler at {clang}"
    if cuda and not (cuda / "include/cuda_runtime.h").is_file():
        return f"there is no CUDA toolkit at {cuda}"
    return ""


def mistake(options: argparse.Namespace) -> str:
    known = cpu.NAMES if options.cpu else gpu.NAMES
    if unknown := [name for name in options.names if name not in known]:
        return f"{unknown[0]} is not one of {', '.join(known)}"
    if options.cpu and options.emulate:
        return "--cpu does not go with --emulate; give --quick"
    if options.quick and not options.cpu:
        return "--quick needs --cpu"
    if options.peer and (options.emulate or options.built):
        return "--peer does not go with --emulate or --built"
    if options.built and not (options.built / "run").is_file():
        return f"{options.built} was not made by --build-only"
    if options.built or options.chart:
        return ""
    clang = options.emu if options.emulate else options.clang
    peer = missing(options.peer, options.peer_clang, options.peer_cuda) if options.peer else ""
    return missing(options.plugin, clang, options.cuda_path) or peer


def default_names(on_cpu: bool, built: Path | None) -> list[str]:
    names = cpu.DEFAULT_NAMES if on_cpu else gpu.DEFAULT_NAMES
    has = cpu_building.has if on_cpu else gpu_building.has
    return (built and [name for name in names if has(Folder(built), name)]) or names


def parse() -> argparse.Namespace:
    parser = make_parser()
    options = parser.parse_intermixed_args()
    options.names = list(dict.fromkeys(options.names)) or default_names(options.cpu, options.built)
    options.peer = None if options.no_peer else options.peer
    options.peer_clang = options.peer_clang or options.clang
    options.peer_cuda = options.peer_cuda or options.cuda_path
    if options.cpu:
        options.cuda_path = options.peer_cuda = None
    if message := mistake(options):
        parser.error(message)
    return options
