"""A folder of built programs, which can be moved to a machine that has no compiler.

It has a subfolder for each way of compiling. Beside each program, or in its place, is a record of
how the compile went.
"""

import json
import re
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from .process import Finished, execute, explain

PACKAGE = Path(__file__).resolve().parent
COMPILE_SECONDS = 600
LAUNCHER = """#!/bin/sh
here=$(dirname "$0")
exec python3 "$here/bench/run" --built "$here" "$@"
"""


@dataclass(frozen=True)
class Program:
    name: str
    source: Path
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Compiler:
    name: str
    command: tuple[str, ...]
    link_flags: tuple[str, ...]
    ptx_flags: tuple[str, ...] = ()
    """Make it print the device's code, if there is any."""


@dataclass
class Record:
    problem: str = ""
    messages: str = ""
    mentions_malloc: bool | None = None


@dataclass(frozen=True)
class Folder:
    path: Path

    def binary(self, compiler: str, name: str) -> Path:
        return self.path / compiler / name

    def record(self, compiler: str, name: str) -> Record | None:
        file = self.binary(compiler, name).with_suffix(".json")
        return Record(**json.loads(file.read_text())) if file.is_file() else None

    def build(self, compiler: Compiler, program: Program) -> Record:
        binary = self.binary(compiler.name, program.name)
        binary.parent.mkdir(parents=True, exist_ok=True)
        binary.unlink(missing_ok=True)
        command = [*compiler.command, *program.flags, str(program.source)]
        finished = execute([*command, *compiler.link_flags, "-o", binary], COMPILE_SECONDS)
        record = Record(messages=finished.messages[:4000])
        if finished.problem:
            record.problem = finished.problem = "does not compile"
            explain(f"{compiler.name}/{program.name}", finished)
        elif compiler.ptx_flags:
            ptx = execute([*command, *compiler.ptx_flags], COMPILE_SECONDS)
            if not ptx.problem:
                record.mentions_malloc = bool(re.search(r"\bmalloc\b", ptx.output))
        binary.with_suffix(".json").write_text(json.dumps(asdict(record)))
        return record

    def run(self, compiler: str, name: str, arguments: list[str], seconds: float) -> Finished:
        record = self.record(compiler, name) or Record(problem="not built")
        if record.problem:
            return Finished(problem=record.problem)
        finished = execute([self.binary(compiler, name), *arguments], seconds)
        explain(f"{compiler}/{name}", finished)
        return finished

    def add_library(self, library: Path) -> None:
        (self.path / "lib").mkdir(parents=True, exist_ok=True)
        shutil.copyfile(library, self.path / "lib" / library.name)

    def add_runner(self) -> None:
        for file in [PACKAGE / "run", *PACKAGE.rglob("*.py")]:
            copy = self.path / "bench" / file.relative_to(PACKAGE)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        (self.path / "run").write_text(LAUNCHER)
        (self.path / "run").chmod(0o755)
