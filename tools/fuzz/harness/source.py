"""Writes cases as one source file that needs nothing else and checks itself."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..case import Case
from ..language.libm import RULES
from ..language.printer import Printer
from ..oracle.trial import Cell

HERE = Path(__file__).parent


def cell_row(cell: Cell) -> str:
    start = f"'{cell.buffer.name}', {cell.index}, {cell.before}, {cell.direction}, {cell.weight}"
    ends = (cell.after, cell.tangent, cell.adjoint)
    expected = ", ".join(f"{{{end.value!r}, {end.tolerance:.2g}}}" for end in ends)
    return f"  {{{start}, {expected}}},"


def definitions(case: Case, prefix: str) -> Iterator[str]:
    yield from Printer(case.program, prefix).lines()
    request = "WITH_VALUE" if case.program.primal_return else "DERIVATIVE_ONLY"
    yield f"DRIVER({prefix}driver, {prefix}{case.program.functions[-1].name}, {request})\n"
    for number, trial in enumerate(case.trials):
        yield f"static const struct Cell {prefix}cells{number}[] = {{"
        yield from map(cell_row, trial.cells)
        yield "};\n"


def trial_rows(case: Case, prefix: str) -> Iterator[str]:
    launch = case.program.launch
    shape = f"{launch.blocks}, {launch.width}, {launch.height}, {launch.threads}"
    head = f"{case.seed}, {prefix}driver, {int(case.program.primal_return)}, {shape}"
    for number, trial in enumerate(case.trials):
        yield f"  {{{head}, {trial.trace}u, {len(trial.cells)}, {prefix}cells{number}}},"


def source_text(cases: Sequence[Case]) -> str:
    """The cases' seeds must differ."""
    prefixes = [f"seed{case.seed}_" if len(cases) > 1 else "" for case in cases]
    lines = [(HERE / "requests.h").read_text()]
    lines += ["#ifdef DIFFERENCES", *(f"#define {name}f {name}" for name in RULES), "#endif\n"]
    for case, prefix in zip(cases, prefixes, strict=True):
        lines += definitions(case, prefix)
    lines.append("static const struct Trial trials[] = {")
    for case, prefix in zip(cases, prefixes, strict=True):
        lines += trial_rows(case, prefix)
    return "\n".join([*lines, "};\n", (HERE / "check.h").read_text()])
