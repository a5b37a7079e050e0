"""What a statement may use, at the place where it is generated."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from random import Random

from ..language.ctype import FunctionPointer, Pointer, Scalar, Struct, Type
from ..language.entry import SPAN
from ..language.syntax import Block, Function, FunctionAddress, Var
from .features import Features

# Lifetimes, longest first. Blocks that own memory count on from LOCAL.
CALLER, LOCAL = 0, 1


@dataclass
class Draft:
    """The program so far."""

    random: Random
    device: bool
    reals: tuple[Scalar, ...]
    features: Features = frozenset()
    structs: list[Struct] = field(default_factory=list)
    globals: list[Root] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    targets: dict[FunctionPointer, list[FunctionAddress]] = field(default_factory=dict)
    called: set[str] = field(default_factory=set)
    numbers: Iterator[int] = field(default_factory=count)
    dynamic_end: int | None = None  # in doubles, if the program may use dynamic shared memory

    def name(self, stem: str) -> str:
        return f"{stem}{next(self.numbers)}"

    def variable(self, kind: Type, stem: str) -> Var:
        return Var(kind, self.name(stem))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def real_type(self) -> Scalar:
        return self.random.choice(self.reals)

    def span(self, const: bool = False) -> Pointer:
        """The pointer type that every function has a value of."""
        return Pointer(self.reals[0], SPAN, const)


@dataclass(frozen=True)
class Root:
    """A variable, through which memory that lasts for `lifetime` is reached."""

    var: Var
    lifetime: int = LOCAL
    assignable: bool = True
    addressable: bool = True
    writable: bool = True  # whether that memory may be written
    constant: bool = False  # whether it never holds an active value


@dataclass(frozen=True)
class Scope:
    draft: Draft
    roots: tuple[Root, ...]
    total: Var  # what the function's result is made from; dying values are added to it
    counters: tuple[tuple[Var, int], ...] = ()  # each is in [0, its limit)
    exits: tuple[tuple[str, Block], ...] = ()  # by kind, the statements that leave this place
    lifetime: int = LOCAL
    loops: int = 0  # how deep they nest here; a callee's body counts as one
    indices: int = 0  # how deep computed indices nest here

    @property
    def random(self) -> Random:
        return self.draft.random

    def with_roots(self, *roots: Root) -> Scope:
        return replace(self, roots=self.roots + roots)

    def with_counter(self, counter: Var, limit: int) -> Scope:
        return replace(self, counters=(*self.counters, (counter, limit)))

    def with_exit(self, kind: str, statements: Block) -> Scope:
        return replace(self, exits=tuple({**dict(self.exits), kind: statements}.items()))

    def with_cleanup(self, cleanup: Block) -> Scope:
        return replace(self, exits=tuple((kind, cleanup + rest) for kind, rest in self.exits))

    def sealing(self, *variables: Var) -> Scope:
        """With the memory behind these variables read-only."""
        roots = (replace(r, writable=False) if r.var in variables else r for r in self.roots)
        return replace(self, roots=tuple(roots))

    def lasting(self, lifetime: int) -> Scope:
        """Without the memory that dies sooner, so that a pointer made here can be kept."""
        return replace(self, roots=tuple(root for root in self.roots if root.lifetime <= lifetime))


class Unavailable(Exception):
    """Nothing in scope has the type that a construct needs. The caller tries another."""
