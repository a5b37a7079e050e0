"""The programs, and the names that select them."""

from pathlib import Path

from ..folder import Program

HERE = Path(__file__).resolve().parent


def program(name: str, source: str = "", *flags: str) -> Program:
    return Program(name, HERE / f"{source or name}.cu", flags)


def by_name(*programs: Program) -> dict[str, Program]:
    return {each.name: each for each in programs}


CORE = ["scale", "credit", "stencil", "ode", "nbody", "norm", "hvp"]
"""These have a mean of their own, which stays comparable as workloads are added."""

WORKLOADS = by_name(
    *map(program, CORE),
    program("ode-5000", "ode", "-DSTEPS=5000"),
    *map(program, ["lattice", "lookup", "matmul"]),
)

DETERMINISM = "determinism"
REPEATED = by_name(
    WORKLOADS["scale"],
    program("pipeline-float", "pipeline"),
    program("pipeline-double", "pipeline", "-DDOUBLE"),
)

EXTRAS = by_name(program("ping-pong"))
"""These check themselves and print their own reports."""

DEFAULT_NAMES = [*WORKLOADS, DETERMINISM]
NAMES = [*DEFAULT_NAMES, *EXTRAS]
