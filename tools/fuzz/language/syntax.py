"""The syntax tree.

Variables have no declarations: the printer declares every one that is mentioned. So a statement can
be deleted and leave a program that compiles. A goto names a label in a block that encloses it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from .ctype import Scalar, Struct, Type, leaves


@dataclass(frozen=True)
class Node:
    pass


@dataclass(frozen=True)
class Expr(Node):
    type: Type


@dataclass(frozen=True)
class Const(Expr):
    value: float


@dataclass(frozen=True)
class Var(Expr):
    name: str


@dataclass(frozen=True)
class Shared(Var):
    """A block's variable. With an offset, it lies that many doubles into dynamic shared memory."""

    offset: int | None


class Home(Enum):
    """How a global is defined."""

    STATIC = auto()
    EXTERNAL = auto()
    THREAD_LOCAL = auto()
    FUNCTION = auto()  # as a static variable of a function that returns its address


@dataclass(frozen=True)
class Global(Var):
    """Holds nothing until the program's setup writes it, unless it has `initial` elements."""

    home: Home
    const: bool = False
    initial: tuple[Expr, ...] = ()


@dataclass(frozen=True)
class FunctionAddress(Expr):
    """One of libm's goes by the name of its double form."""

    name: str
    in_libm: bool


@dataclass(frozen=True)
class Threads(Expr):
    """The launch's `threads`, as a constant that follows it when it shrinks."""


@dataclass(frozen=True)
class Coordinate(Expr):
    """Part of a device thread's position, such as `threadIdx.x`."""

    name: str


@dataclass(frozen=True)
class Index(Expr):
    base: Expr
    index: Expr


@dataclass(frozen=True)
class Field(Expr):
    base: Expr
    name: str


@dataclass(frozen=True)
class AddressOf(Expr):
    place: Expr


@dataclass(frozen=True)
class Negate(Expr):
    operand: Expr


@dataclass(frozen=True)
class Cast(Expr):
    operand: Expr


@dataclass(frozen=True)
class Binary(Expr):
    """Both operands have the same type."""

    operator: str
    left: Expr
    right: Expr


@dataclass(frozen=True)
class Select(Expr):
    condition: Expr
    then: Expr
    otherwise: Expr


@dataclass(frozen=True)
class Math(Expr):
    """A call to libm, by the name of the function's double form."""

    name: str
    arguments: tuple[Expr, ...]


@dataclass(frozen=True)
class Call(Expr):
    """Stands alone or is assigned to a variable, so the order of evaluation never matters."""

    name: str
    arguments: tuple[Expr, ...]


@dataclass(frozen=True)
class IndirectCall(Expr):
    """Like a Call, it stands alone or is assigned to a variable."""

    target: Expr
    arguments: tuple[Expr, ...]


@dataclass(frozen=True)
class Collective(Expr):
    """A barrier, vote or shuffle. Like a Call, it stands alone or is assigned to a variable."""

    name: str
    arguments: tuple[Expr, ...]


@dataclass(frozen=True)
class Allocate(Expr):
    """malloc or calloc, of `count` elements."""

    function: str
    count: Expr


@dataclass(frozen=True)
class Stmt(Node):
    pass


Block = tuple[Stmt, ...]


@dataclass(frozen=True)
class Assign(Stmt):
    place: Expr
    value: Expr
    operator: str = ""


@dataclass(frozen=True)
class AtomicAdd(Stmt):
    place: Expr
    value: Expr


@dataclass(frozen=True)
class Evaluate(Stmt):
    call: Call | IndirectCall | Collective


@dataclass(frozen=True)
class If(Stmt):
    condition: Expr
    body: Block
    otherwise: Block = ()


@dataclass(frozen=True)
class For(Stmt):
    start: Assign
    condition: Expr
    step: Assign
    body: Block


@dataclass(frozen=True)
class While(Stmt):
    condition: Expr
    body: Block
    tests_first: bool


@dataclass(frozen=True)
class Switch(Stmt):
    """Arm i is `case i`, and the last is `default`. An arm with no Break falls through."""

    value: Expr
    arms: tuple[Arm, ...]


@dataclass(frozen=True)
class Arm(Node):
    body: Block


@dataclass(frozen=True)
class Break(Stmt):
    pass


@dataclass(frozen=True)
class Continue(Stmt):
    pass


@dataclass(frozen=True)
class Goto(Stmt):
    label: str


@dataclass(frozen=True)
class Label(Stmt):
    name: str


@dataclass(frozen=True)
class Return(Stmt):
    value: Expr | None


@dataclass(frozen=True)
class WithArray(Stmt):
    """An array that lives for one block: a VLA, unless `count` is a constant."""

    place: Var
    count: Expr
    body: Block


@dataclass(frozen=True)
class Free(Stmt):
    pointer: Expr


@dataclass(frozen=True)
class Copy(Stmt):
    """memcpy or memmove, of `count` elements."""

    function: str
    destination: Expr
    source: Expr
    count: Expr


@dataclass(frozen=True)
class Clear(Stmt):
    """memset to zero, of `count` elements."""

    destination: Expr
    count: Expr


@dataclass(frozen=True)
class Note(Stmt):
    """A side effect that shows how often, and in which order, it happened."""

    value: Expr


@dataclass(frozen=True)
class Function(Node):
    name: str
    result: Type
    parameters: tuple[Var, ...]
    body: Block
    noinline: bool = False


@dataclass(frozen=True)
class Launch:
    """A grid of blocks, of which only the first `threads` threads make a request."""

    blocks: int = 1
    width: int = 1
    height: int = 1
    threads: int = 1


@dataclass(frozen=True)
class Program(Node):
    """Callees come before their callers, and the function to differentiate is last."""

    functions: tuple[Function, ...]
    structs: tuple[Struct, ...]
    reals: tuple[Scalar, ...]
    launch: Launch
    primal_return: bool
    setup: Block = ()  # runs before each request, and outside it


def walk(tree: Node | tuple[Node, ...]) -> Iterator[Node]:
    """Every node of a tree, parents first."""
    pending: list[object] = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, Node):
            yield item
            pending += reversed(vars(item).values())
        elif isinstance(item, tuple):
            pending += reversed(item)


def dynamic_doubles(program: Program) -> int:
    """How much dynamic shared memory a launch needs."""
    arrays = (node for node in walk(program) if isinstance(node, Shared))
    return max((a.offset + len(leaves(a.type)) for a in arrays if a.offset is not None), default=0)


def teardown(program: Program) -> Block:
    """Frees what the setup allocates."""
    assignments = (node for node in program.setup if isinstance(node, Assign))
    return tuple(Free(node.place) for node in assignments if isinstance(node.value, Allocate))


def named_functions(tree: Node | Block) -> set[str]:
    return {node.name for node in walk(tree) if isinstance(node, Call | FunctionAddress)}


def called_functions(program: Program) -> list[Function]:
    """The last function and all that it may call, in the program's order."""
    wanted = {program.functions[-1].name} | named_functions(program.setup)
    for function in reversed(program.functions):
        if function.name in wanted:
            wanted |= named_functions(function)
    return [function for function in program.functions if function.name in wanted]
