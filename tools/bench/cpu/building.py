"""Compiles the selected programs with ADPass, with its memory budget, and with the peer."""

import shlex
from argparse import Namespace
from pathlib import Path

from ..compiling import LANGUAGE, Job, build_all, peer_flags
from ..folder import Compiler, Folder, Program
from .catalogue import BUDGET, BUDGETED, EIGEN, compared, scaled

HERE = Path(__file__).resolve().parent
PLAIN_BUILD, BUDGET_BUILD, PEER_BUILD = "cpu-adpass", "cpu-budget", "cpu-peer"


def compiler(name: str, clang: str, options: Namespace, flags: list[str]) -> Compiler:
    level = ["-O1"] if options.quick else ["-O3", "-march=native"]
    common = [*LANGUAGE, *level, "-fno-math-errno", f"-isystem{options.eigen}"]
    return Compiler(name, command=(clang, *common, *flags), link_flags=())


def ours(name: str, options: Namespace, more_flags: list[str]) -> Compiler:
    flags = [f"-fpass-plugin={options.plugin}", *more_flags, *shlex.split(options.flags)]
    return compiler(name, options.clang, options, flags)


def plan(options: Namespace) -> list[Job]:
    workloads = compared(options.names)
    budgeted = [BUDGETED] if BUDGET in options.names else []
    limit = ["-mllvm", f"-adpass-memory-budget={options.budget}"] if options.budget else []
    names = {
        ours(PLAIN_BUILD, options, []): [*workloads, *scaled(options.names), *budgeted],
        ours(BUDGET_BUILD, options, limit): budgeted,
    }
    if options.peer:
        peer = compiler(PEER_BUILD, options.peer_clang, options, peer_flags(options.peer))
        names[peer] = workloads
    return [
        (how, Program(name, HERE / f"{name}.cpp"))
        for how, group in names.items()
        for name in dict.fromkeys(group)
        if name != EIGEN or (options.eigen / "Eigen/Core").is_file()
    ]


def has(folder: Folder, name: str) -> bool:
    return folder.record(PLAIN_BUILD, name) is not None


def build(folder: Folder, options: Namespace) -> bool:
    """Says whether all of ADPass's programs compiled."""
    return build_all(folder, plan(options), options.jobs, PEER_BUILD)
