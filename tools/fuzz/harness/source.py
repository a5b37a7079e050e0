"""Writes cases as one source file that needs nothing else and checks itself."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..case import Case
from ..language.libm import RULES
from ..language.printer import Printer
from ..language.syntax import dynamic_doubles
from ..oracle.matrix import Expected
from ..oracle.trial import Cell
from .drivers import extra_driver, request_form

HERE = Path(__file__).parent


def braced(expected: Expected) -> str:
    return f"{{{expected.value!r}, {expected.tolerance:.2g}}}"


def cell_row(cell: Cell) -> str:
    start = f"'{cell.buffer.name}', {cell.index}, {cell.before}, {cell.direction}, {cell.weight}"
    return f"{{{start}, {', '.join(map(braced, (cell.after, cell.tangent, cell.adjoint)))}}}"


def table(struct: str, name: str, rows: Iterable[str]) -> Iterator[str]:
    yield f"static const struct {struct} {name}[] = {{"
    yield from (f"  {row}," for row in rows)
    yield "};\n"


def definitions(case: Case, prefix: str, differences: bool) -> Iterator[str]:
    program = case.program
    yield from Printer(program, prefix).lines()
    yield f"DRIVER({prefix}driver, {prefix}{program.functions[-1].name}, {request_form(program)})\n"
    if case.extra:
        yield from ("#if CHECKS_EXTRA", *extra_driver(program, case.extra, prefix), "#endif\n")
    for number, trial in enumerate(case.trials):
        yield from table("Cell", f"{prefix}cells{number}", map(cell_row, trial.cells))
        if differences:
            rows = map(braced, case.curvatures[number])
            yield from table("Expected", f"{prefix}curvatures{number}", rows)
        if case.extra:
            shadows = (
                f"{{{before}, {braced(after)}}}"
                for layer in case.layers[number]
                for before, after in zip(layer.before, layer.after, strict=True)
            )
            yield from table("Shadow", f"{prefix}shadows{number}", shadows)


def trial_rows(case: Case, prefix: str, differences: bool) -> Iterator[str]:
    launch = case.program.launch
    shape = f"{launch.blocks}, {launch.width}, {launch.height}, {launch.threads}"
    shape += f", {8 * dynamic_doubles(case.program)}"
    head = f"{case.seed}, {prefix}driver, {int(case.program.primal_return)}, {shape}"
    for number, trial in enumerate(case.trials):
        fields = [head, f"{trial.trace}u", str(len(trial.cells)), f"{prefix}cells{number}"]
        fields.append(f"{prefix}curvatures{number}" if differences else "NULL")
        if case.extra:
            fields += [f"IF_EXTRA({prefix}extra)", str(case.extra.layers)]
            fields.append(f"{prefix}shadows{number}")
        if case.program.setup:
            fields += [f".setup = {prefix}setup", f".teardown = {prefix}teardown"]
        yield f"  {{{', '.join(fields)}}},"


def source_text(cases: Sequence[Case], differences: bool) -> str:
    """The cases' seeds must differ."""
    prefixes = [f"seed{case.seed}_" if len(cases) > 1 else "" for case in cases]
    lines = [(HERE / "requests.h").read_text()]
    lines += ["#ifdef DIFFERENCES", *(f"#define {name}f {name}" for name in RULES), "#endif\n"]
    for case, prefix in zip(cases, prefixes, strict=True):
        lines += definitions(case, prefix, differences)
    lines.append("static const struct Trial trials[] = {")
    for case, prefix in zip(cases, prefixes, strict=True):
        lines += trial_rows(case, prefix, differences)
    return "\n".join([*lines, "};\n", (HERE / "check.h").read_text()])
