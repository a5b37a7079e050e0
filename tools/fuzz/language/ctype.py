"""C types."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import ClassVar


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
    """One with an empty name is defined where it is used."""

    name: str
    fields: tuple[tuple[str, Type], ...]


@dataclass(frozen=True)
class Union(Struct):
    """Only the member that was last assigned may be read, and no pointer leads to a member."""


@dataclass(frozen=True)
class View(Struct):
    """A union whose members have the same scalars in the same order, so any may be read."""


@dataclass(frozen=True)
class Tagged(Struct):
    """A Union, and the number of the member that it holds."""

    TAG: ClassVar[str] = "tag"
    UNION: ClassVar[str] = "as"


@dataclass(frozen=True)
class FunctionPointer:
    result: Type
    parameters: tuple[Type, ...]


Type = Scalar | Pointer | Array | Struct | FunctionPointer


def leaves(kind: Type) -> list[Scalar | Pointer | FunctionPointer]:
    """The scalars and pointers that an object of this type holds, or may hold, in order."""
    if isinstance(kind, Array):
        return leaves(kind.element) * kind.length
    if isinstance(kind, View):
        return leaves(kind.fields[0][1])
    if isinstance(kind, Struct):
        return [leaf for _, field in kind.fields for leaf in leaves(field)]
    return [kind]


def element_of(kind: Type) -> Type:
    assert isinstance(kind, Pointer | Array)
    return kind.element
