"""What a wide or nested request must leave in each layer of shadows.

With J as in trial.py, an inner request maps memory p and its shadows s to f(p) and either J s or
J' s. The outer request differentiates that map with respect to both, so its shadows of s hold J or
J' again, and one of its two layers gains a second derivative. H(e) is J's derivative along e:

    inner    outer     shadows of p, from a    shadows of s, from b
    forward  forward   J a                     J b + H(s) a
    reverse  forward   J a                     J' b + H(a)' s
    forward  reverse   J' a + H(s)' b          J' b
    reverse  reverse   J' a + H(b)' s          J b
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from ..language import entry
from ..language.extra import Extra, Mode, Seeds
from ..language.syntax import Program
from .matrix import Expected, Matrix
from .trial import Cell, draw, execute

Vector = Sequence[float]


@dataclass
class Layer:
    before: Vector
    after: list[Expected]


def draw_layer(cells: list[Cell], point: int, layer: int) -> list[float]:
    """As with the cells themselves, shrinking leaves these numbers be."""
    buffers = {cell.buffer for cell in cells}
    streams = {buffer: Random(f"{point} {buffer.name} {layer}") for buffer in buffers}
    return [draw(streams[cell.buffer], 64) if cell.buffer.active else 0 for cell in cells]


def expect_wide(program: Program, cells: list[Cell], point: int, extra: Extra) -> list[Layer]:
    lanes = [draw_layer(cells, point, layer) for layer in range(1, extra.layers)]
    reverse = extra.kind.outer is Mode.REVERSE
    if reverse and extra.seeds is not Seeds.EACH:
        for number, cell in enumerate(cells):
            if cell.buffer is entry.RESULT:
                for lane in lanes:
                    lane[number] = 1 if extra.seeds is Seeds.NONE else lanes[0][number]
    jacobian = execute(program, cells).jacobian
    return [Layer(lane, jacobian.times(lane, reverse)) for lane in lanes]


def add(first: list[Expected], second: list[Expected]) -> list[Expected]:
    pairs = zip(first, second, strict=True)
    return [Expected(a.value + b.value, a.tolerance + b.tolerance) for a, b in pairs]


def expect_nested(program: Program, cells: list[Cell], point: int, extra: Extra) -> list[Layer]:
    inner_reverse = extra.kind.inner is Mode.REVERSE
    outer_reverse = extra.kind.outer is Mode.REVERSE
    s, *outer = (draw_layer(cells, point, layer) for layer in range(1, extra.layers))
    of_primal, of_shadow = outer[: extra.width], outer[extra.width :]
    directions, factors = [s] * extra.width, of_shadow if outer_reverse else of_primal
    if inner_reverse:
        directions, factors = factors, directions

    run = execute(program, cells, directions)
    jacobian = primal = run.jacobian
    if not program.primal_return:
        # The inner request gives no value, and the driver stores a constant in its place.
        rows = zip(cells, jacobian.rows, strict=True)
        kept = [{} if cell.buffer is entry.RESULT else row for cell, row in rows]
        primal = Matrix(kept, jacobian.slack, jacobian.sum_errors)

    first = [primal.times(a, outer_reverse) for a in of_primal]
    second = [jacobian.times(b, inner_reverse != outer_reverse) for b in of_shadow]
    curved = first if outer_reverse else second
    for lane, factor in enumerate(factors):
        bend = run.hessian(lane).times(factor, inner_reverse or outer_reverse)
        curved[lane] = add(curved[lane], bend)
    ends = jacobian.times(s, inner_reverse), *first, *second
    return [Layer(*pair) for pair in zip((s, *outer), ends, strict=True)]


def expect_layers(program: Program, cells: list[Cell], point: int, extra: Extra) -> list[Layer]:
    """Every layer but the primal, in order."""
    return (expect_nested if extra.kind.inner else expect_wide)(program, cells, point, extra)


def expect_curvatures(program: Program, cells: list[Cell]) -> list[Expected]:
    """Each cell's second derivative along the directions, which a finite difference can check."""
    direction = [cell.direction for cell in cells]
    return execute(program, cells, [direction]).hessian(0).times(direction, transposed=False)
