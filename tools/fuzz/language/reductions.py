"""The programs that are one edit smaller than a given one. Each compiles, but may be undefined."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from . import syntax as s
from .ctype import INT, VOID, Scalar

# These fields hold an object, which a constant can't stand for.
PLACES = ("place", "base")
# These belong to a declaration, which all its uses must agree with.
DECLARED = ("parameters", "initial")


def inner_blocks(node: s.Stmt) -> list[s.Block]:
    """The blocks that could stand in a statement's place."""
    bound: tuple[type[s.Stmt], ...] = ()
    match node:
        case s.If():
            blocks = [node.body, node.otherwise]
        case s.For():
            blocks, bound = [(node.start, *node.body)], (s.Break, s.Continue)
        case s.While():
            blocks, bound = [node.body], (s.Break, s.Continue)
        case s.Switch():
            blocks = [tuple(item for item in arm.body if item != s.Break()) for arm in node.arms]
            bound = (s.Break,)
        case _:
            blocks = []
    return [
        block
        for block in blocks
        if block and not any(isinstance(item, bound) for item in s.walk(block))
    ]


def shorter_blocks(body: s.Block) -> Iterator[s.Block]:
    """Deletes runs of statements, long ones first and from the end, then unwraps. Labels stay."""
    length = len(body)
    while length:
        for end in range(len(body), 0, -length):
            start = max(0, end - length)
            labels = tuple(item for item in body[start:end] if isinstance(item, s.Label))
            if len(labels) < end - start:
                yield body[:start] + labels + body[end:]
        length //= 2
    for position, statement in enumerate(body):
        for inner in inner_blocks(statement):
            yield body[:position] + inner + body[position + 1 :]


def simpler_values(node: s.Expr) -> Iterator[s.Expr]:
    if isinstance(node, s.Select):
        yield from (node.then, node.otherwise)
    if not isinstance(node.type, Scalar) or node.type is VOID or isinstance(node, s.Const):
        return
    yield from (s.Const(node.type, value) for value in ((0, 1) if node.type is INT else (0.75,)))
    if not isinstance(node, s.Select):
        parts = (part for part in s.walk(node) if part is not node and isinstance(part, s.Expr))
        yield from (
            part for part in parts if part.type == node.type and not isinstance(part, s.Const)
        )


def edits(tree: Any, values: bool, is_place: bool = False) -> Iterator[Any]:
    """Copies of a tree with one expression changed if `values` is set, or else with one block."""
    if isinstance(tree, tuple):
        if not values and tree and isinstance(tree[0], s.Stmt):
            yield from shorter_blocks(tree)
        for position in reversed(range(len(tree))):
            for item in edits(tree[position], values):
                yield (*tree[:position], item, *tree[position + 1 :])
    elif isinstance(tree, s.Node):
        if values and isinstance(tree, s.Expr) and not is_place:
            yield from simpler_values(tree)
        for name, child in vars(tree).items():
            if name not in DECLARED:
                for item in edits(child, values, name in PLACES):
                    yield replace(tree, **{name: item})


def reductions(program: s.Program, values: bool) -> Iterator[s.Program]:
    """Smaller launches, then edits to expressions if `values` is set, or else to blocks."""
    program = replace(program, functions=tuple(s.called_functions(program)))
    for threads in (1, 2, 4, 33):
        if threads < program.launch.threads:
            yield replace(program, launch=s.Launch(1, threads, 1, threads))
    yield from edits(program, values)
