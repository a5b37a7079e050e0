"""Compiles the selected programs with ADPass, with its deterministic option, and with the peer."""

import shlex
from argparse import Namespace
from pathlib import Path

from ..compiling import LANGUAGE, Job, build_all, peer_flags
from ..folder import Compiler, Folder
from .catalogue import DETERMINISM, EXTRAS, REPEATED, WORKLOADS

PLAIN_BUILD, DETERMINISTIC_BUILD, PEER_BUILD = "adpass", "deterministic", "peer"
DETERMINISTIC_FLAGS = ["-mllvm", "-adpass-deterministic"]


def compiler(name: str, clang: str, cuda: Path, arch: str, flags: list[str]) -> Compiler:
    target = [f"--cuda-path={cuda}", f"--cuda-gpu-arch={arch}", "-Wno-unknown-cuda-version"]
    return Compiler(
        name,
        command=(clang, *LANGUAGE, "-O3", *target, *flags),
        link_flags=("-s", f"-L{cuda}/lib64", "-lcudart", "-Wl,-rpath,$ORIGIN/../lib"),
        ptx_flags=("--cuda-device-only", "-S", "-o", "-"),
    )


def ours(name: str, options: Namespace, more_flags: list[str]) -> Compiler:
    flags = [f"-fpass-plugin={options.plugin}", *more_flags, *shlex.split(options.flags)]
    if options.emulate:
        return compiler(name, options.emu, options.cuda_path, options.arch, [*flags, "-DSMALL"])
    return compiler(name, options.clang, options.cuda_path, options.arch, flags)


def peer(options: Namespace) -> Compiler:
    flags = peer_flags(options.peer)
    return compiler(PEER_BUILD, options.peer_clang, options.peer_cuda, options.arch, flags)


def plan(options: Namespace) -> list[Job]:
    workloads = [WORKLOADS[name] for name in options.names if name in WORKLOADS]
    extras = [EXTRAS[name] for name in options.names if name in EXTRAS]
    repeated = list(REPEATED.values()) if DETERMINISM in options.names else []
    programs = {
        ours(PLAIN_BUILD, options, []): [*workloads, *extras, *repeated],
        ours(DETERMINISTIC_BUILD, options, DETERMINISTIC_FLAGS): repeated,
    }
    if options.peer:
        programs[peer(options)] = workloads
    return [(how, each) for how, group in programs.items() for each in dict.fromkeys(group)]


def has(folder: Folder, name: str) -> bool:
    if name == DETERMINISM:
        return all(folder.record(DETERMINISTIC_BUILD, each) for each in REPEATED)
    return folder.record(PLAIN_BUILD, name) is not None


def build(folder: Folder, options: Namespace) -> bool:
    """Says whether all of ADPass's programs compiled."""
    for cuda in [options.cuda_path, *([options.peer_cuda] if options.peer else [])]:
        for library in cuda.glob("lib64/libcudart.so.[0-9][0-9]"):
            folder.add_library(library)
    return build_all(folder, plan(options), options.jobs, PEER_BUILD)
