"""Memory as lists of scalars, which rejects every access that C leaves undefined."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, auto

from ..language.ctype import INT, Pointer, Struct, Type, View, leaves
from ..language.syntax import FunctionAddress
from .dual import Dual, Unfair, constant


class Access(IntEnum):
    READ = auto()
    WRITE = auto()
    ADD = auto()  # an atomic one


class Storage:
    """One object. A slot that was never written holds None."""

    def __init__(self, slots: list[Slot]) -> None:
        self.slots = slots
        self.alive = True

    def access(self, start: int, count: int, kind: Access) -> None:
        if not self.alive:
            raise Unfair("use of an object whose life has ended")


@dataclass(slots=True)
class Address:
    """A position in an array that stops at `end`."""

    storage: Storage
    offset: int
    end: int

    def read(self, count: int) -> list[Slot]:
        self.access(count, Access.READ)
        return self.storage.slots[self.offset : self.offset + count]

    def write(self, slots: list[Slot]) -> None:
        self.access(len(slots), Access.WRITE)
        self.storage.slots[self.offset : self.offset + len(slots)] = slots

    def access(self, count: int, kind: Access) -> None:
        if count < 0 or self.offset + count > self.end:
            raise Unfair("out of bounds")
        self.storage.access(self.offset, count, kind)

    def load(self, kind: Type) -> Value:
        if isinstance(kind, Struct):
            return self.read(size_of(kind))
        (slot,) = self.read(1)
        if slot is None or (isinstance(slot, Address) and not slot.storage.alive):
            raise Unfair("use of an indeterminate value")
        return slot

    def store(self, value: Value) -> None:
        self.write(value if isinstance(value, list) else [value])

    def update_atomically(self, change: Callable[[Slot], Slot]) -> None:
        self.access(1, Access.ADD)
        if self.storage.slots[self.offset] is None:
            raise Unfair("use of an indeterminate value")
        self.storage.slots[self.offset] = change(self.storage.slots[self.offset])

    def element(self, kind: Type, index: int) -> Address:
        size = size_of(kind)
        if index < 0 or self.offset + (index + 1) * size > self.end:
            raise Unfair("out of bounds")
        return Address(self.storage, self.offset + index * size, self.end)

    def field(self, struct: Struct, name: str) -> Address:
        offset = self.offset
        for field, kind in struct.fields:
            if field == name:
                return Address(self.storage, offset, offset + size_of(kind))
            if not isinstance(struct, View):
                offset += size_of(kind)
        raise KeyError(name)

    def overlaps(self, other: Address, count: int) -> bool:
        return self.storage is other.storage and abs(self.offset - other.offset) < count


Slot = int | Dual | Address | FunctionAddress | None
Value = Slot | list[Slot]


def size_of(kind: Type) -> int:
    return len(leaves(kind))


def start_of(storage: Storage) -> Address:
    return Address(storage, 0, len(storage.slots))


def allocate(kind: Type, count: int = 1) -> Address:
    if count < 1:
        raise Unfair("an empty object")
    return start_of(Storage([None] * (size_of(kind) * count)))


def zeros(kind: Type, count: int) -> list[Slot]:
    """Programs never use a null pointer, so one counts as indeterminate."""
    if count < 0:
        raise Unfair("a negative size")
    return [
        None if isinstance(leaf, Pointer) else 0 if leaf is INT else constant(leaf, 0)
        for leaf in leaves(kind) * count
    ]
