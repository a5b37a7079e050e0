"""Runs a program at one input, and says what each mode must leave in memory.

A program maps its buffers' cells to new contents of the same cells, and J is that map's Jacobian.
Forward mode takes the shadows from `direction` to J direction, and reverse mode from `weight` to
J' weight. A cell that is only read has a one on J's diagonal, so its gradient is added to its
weight; one that is overwritten has none, so its weight is consumed.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from random import Random

from ..language import entry
from ..language.ctype import FLOAT, INT
from ..language.syntax import Launch, Program, Shared, Var, walk
from . import dual
from .block import run_block
from .dual import Dual, Unfair
from .interpreter import Thread
from .matrix import Expected, Matrix
from .memory import Address, Slot, size_of, start_of
from .races import Clocks, CommonStorage

# The widest tolerance that still makes a test, as a share of 1 + |expected|.
LOOSEST_WITH_FLOAT = 2e-3
LOOSEST_IN_DOUBLE = 1e-10


@dataclass
class Cell:
    buffer: entry.Buffer
    index: int
    before: float
    direction: float
    weight: float
    after: Expected = field(default_factory=Expected)
    tangent: Expected = field(default_factory=Expected)
    adjoint: Expected = field(default_factory=Expected)


@dataclass
class Trial:
    point: int  # the seed of the input
    cells: list[Cell]
    trace: int
    executed: set[int]


@dataclass
class Run:
    """How an execution ended. An integer's cell ends as a constant."""

    finals: list[Dual]
    threads: list[Thread]
    jacobian: Matrix

    def hessian(self, direction: int) -> Matrix:
        """The Jacobian's derivative along one of the directions."""
        rows = [final.bends.get(direction, {}) for final in self.finals]
        # Both sweeps of a derivative may read a cell, and its derivative adds to a shadow for each.
        return Matrix(rows, self.jacobian.slack, [2 * error for error in self.jacobian.sum_errors])


def draw(random: Random, steps: int) -> float:
    return random.choice((-1, 1)) * random.randrange(steps // 4, steps * 5 // 4) / steps


def draw_cells(buffer: entry.Buffer, launch: Launch, point: int) -> Iterator[Cell]:
    """A cell's numbers depend on its name and the point alone, so shrinking leaves them be."""
    random = Random(f"{point} {buffer.name}")
    for index in range(buffer.length * (launch.threads if buffer.owned else 1)):
        before = random.randrange(entry.SPAN) if buffer.element is INT else draw(random, 4096)
        direction, weight = (draw(random, 64), draw(random, 64)) if buffer.active else (0, 0)
        yield Cell(buffer, index, before, direction, weight)


def initial_slot(number: int, cell: Cell, directions: Sequence[Sequence[float]]) -> Slot:
    if cell.buffer.element is INT:
        return int(cell.before)
    if cell.buffer.active:
        return dual.variable(number, cell.before, [direction[number] for direction in directions])
    return dual.constant(cell.buffer.element, cell.before)


def coordinates(launch: Launch, number: int) -> dict[str, int]:
    block, within = divmod(number, launch.width * launch.height)
    row, column = divmod(within, launch.width)
    return {
        entry.THREAD_NUMBER: number,
        entry.THREAD_RANK: within,
        entry.BLOCK_SIZE: launch.width * launch.height,
        "threadIdx.x": column,
        "threadIdx.y": row,
        "blockIdx.x": block,
        "blockDim.x": launch.width,
    }


def shared_memory(program: Program, clocks: Clocks) -> dict[str, Address]:
    variables = {node for node in walk(program) if isinstance(node, Shared)}
    return {v.name: start_of(CommonStorage([None] * size_of(v.type), clocks)) for v in variables}


def run_grid(
    program: Program, memory: dict[entry.Buffer, CommonStorage], clocks: Clocks
) -> Iterator[Thread]:
    launch, size = program.launch, program.launch.width * program.launch.height
    pointers = [start_of(memory[buffer]) for buffer in entry.POINTER_ARGUMENTS]
    scalars = memory[entry.SCALAR_ARGUMENT].slots
    for first in range(0, launch.threads, size):
        numbers = range(first, min(first + size, launch.threads))
        shared = shared_memory(program, clocks)
        threads = {n: Thread(program, coordinates(launch, n), shared) for n in numbers}
        calls = [threads[n].run(program, [*pointers, scalars[n]]) for n in numbers]
        for number, result in zip(numbers, run_block(calls, first, clocks), strict=True):
            assert isinstance(result, Dual)
            memory[entry.RESULT].slots[number] = result
        yield from threads.values()


def final_number(slot: Slot) -> Dual:
    if isinstance(slot, int):
        return Dual(slot, 0.0, {})
    assert isinstance(slot, Dual)
    return slot


def execute(program: Program, cells: list[Cell], directions: Sequence[Sequence[float]] = ()) -> Run:
    buffers = *entry.POINTER_ARGUMENTS, entry.SCALAR_ARGUMENT, entry.RESULT
    clocks = Clocks(program.launch.threads)
    memory = {buffer: CommonStorage([], clocks) for buffer in buffers}
    for number, cell in enumerate(cells):
        memory[cell.buffer].slots.append(initial_slot(number, cell, directions))
    threads = list(run_grid(program, memory, clocks))

    finals = [final_number(memory[cell.buffer].slots[cell.index]) for cell in cells]
    # The bounds follow one path at a time, and miss the rounding of a sum over many uses.
    slack = 3 + math.sqrt(max(thread.steps for thread in threads)) / 4
    # Each access to a cell may round its shadow once more.
    sum_errors = [
        (1 + memory[cell.buffer].accesses[cell.index]) * dual.epsilon(cell.buffer.element)
        for cell in cells
    ]
    return Run(finals, threads, Matrix([final.slopes for final in finals], slack, sum_errors))


def run_trial(program: Program, point: int) -> Trial:
    """Raises Unfair if the program is no test at this point."""
    named = {node.name for node in walk(program.functions[-1].body) if isinstance(node, Var)}
    used = [buffer for buffer in entry.POINTER_ARGUMENTS if buffer.name in named]
    used += [entry.SCALAR_ARGUMENT, entry.RESULT]
    cells = [cell for buffer in used for cell in draw_cells(buffer, program.launch, point)]
    run = execute(program, cells)
    tangents = run.jacobian.times([cell.direction for cell in cells], transposed=False)
    adjoints = run.jacobian.times([cell.weight for cell in cells], transposed=True)

    loosest = LOOSEST_WITH_FLOAT if FLOAT in program.reals else LOOSEST_IN_DOUBLE
    for cell, final, tangent, adjoint in zip(cells, run.finals, tangents, adjoints, strict=True):
        cell.after.add(final.value, run.jacobian.slack * final.error)
        cell.tangent, cell.adjoint = tangent, adjoint
        for expected in (cell.after, cell.tangent, cell.adjoint):
            if not expected.tolerance <= loosest * (1 + abs(expected.value)):
                raise Unfair("ill-conditioned")
    executed = {statement for thread in run.threads for statement in thread.executed}
    return Trial(point, cells, run.threads[0].trace, executed)
