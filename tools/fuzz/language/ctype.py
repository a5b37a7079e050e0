"""C types."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum


class Scalar(Enum):
    VOID = "void"
    INT = "int"
    FLOAT = "float"
    DOUBLE = "double"


VOID, INT, FLOAT, DOUBLE = Scalar.VOID, Scalar.INT, Scalar.FLOAT, Scalar.DOUBLE


@dataclass(frozen=True)
class Pointer:
    """A pointer to at least `length` elements."""

    element: Type
    length: int
    const: bool = False


@dataclass(frozen=True)
class Array:
    element: Type
    length: int


@dataclass(frozen=True)
class Struct:
    name: str
    fields: tuple[tuple[str, Type], ...]


Type = Scalar | Pointer | Array | Struct


def leaves(kind: Type) -> list[Scalar | Pointer]:
    """The scalars and pointers that an object of this type holds, in order."""
    if isinstance(kind, Array):
        return leaves(kind.element) * kind.length
    if isinstance(kind, Struct):
        return [leaf for _, field in kind.fields for leaf in leaves(field)]
    return [kind]


def element_of(kind: Type) -> Type:
    assert isinstance(kind, Pointer | Array)
    return kind.element
