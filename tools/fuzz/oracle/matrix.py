"""Derivatives of every cell with respect to every cell, and their products with shadows."""

from collections.abc import Sequence
from dataclasses import dataclass

from .dual import Slopes

UNDERFLOW = 1e-30


@dataclass
class Expected:
    value: float = 0.0
    tolerance: float = UNDERFLOW

    def add(self, value: float, tolerance: float) -> None:
        self.value += value
        self.tolerance += tolerance


@dataclass
class Matrix:
    rows: list[Slopes]
    slack: float  # a tolerance is this many error bounds
    sum_errors: list[float]  # for each cell, the relative error of gathering a sum in its shadow

    def times(self, vector: Sequence[float], transposed: bool) -> list[Expected]:
        product = [Expected() for _ in self.rows]
        for output, row in enumerate(self.rows):
            for source, (slope, size, error) in row.items():
                bound = self.slack * error
                if transposed:
                    bound += self.sum_errors[source] * size
                into, factor = (source, vector[output]) if transposed else (output, vector[source])
                product[into].add(slope * factor, bound * abs(factor))
        return product
