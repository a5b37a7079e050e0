"""What building is like for both the GPU and the CPU."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .folder import Compiler, Folder, Program

LANGUAGE = ["--driver-mode=g++", "-std=c++20", "-fno-crash-diagnostics"]
PEER_NAMES = [
    *(f"-D__{request}=__enzyme_{request}" for request in ("autodiff", "fwddiff")),
    *(f"-Dad_{marker}=enzyme_{marker}" for marker in ("const", "dup", "dupnoneed", "width")),
]

Job = tuple[Compiler, Program]


def peer_flags(plugin: Path) -> list[str]:
    # -fplugin lets it into the front end too, which it may need for the maths functions.
    return [f"-fplugin={plugin}", f"-fpass-plugin={plugin}", *PEER_NAMES]


def build_all(folder: Folder, jobs: list[Job], workers: int, peer_build: str) -> bool:
    """Says whether all but the peer's programs compiled."""
    with ThreadPoolExecutor(workers) as pool:
        records = list(pool.map(lambda job: folder.build(*job), jobs))
    results = zip(jobs, records, strict=True)
    return not any(record.problem for (how, _), record in results if how.name != peer_build)
