"""Runs one thread of a program on dual numbers.

Statements run as generators, which pause wherever the thread has to wait for others.
"""

import operator
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ..language import syntax as s
from ..language.ctype import INT, VOID, Array, Struct, Type, Union, element_of
from ..language.libm import RULES
from . import dual
from .dual import Dual, Unfair
from .memory import Address, Slot, Storage, Value, allocate, size_of, zeros

MOST_STEPS = 2500
DEEPEST_CALL = 12

COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
INTEGER_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "^": operator.xor,
}

# The break, continue, goto or return that is on its way out of a statement.
Jump = s.Stmt | None


@dataclass
class Wait:
    """A thread's arrival at a collective. Threads meet only if they came by the same path."""

    name: str
    arguments: list[Value]
    path: tuple[int, ...]


Result = TypeVar("Result")
Running = Generator[Wait, Value, Result]


def binary(kind: Type, symbol: str, left: Value, right: Value) -> Slot:
    if isinstance(left, Dual) and isinstance(right, Dual):
        if symbol not in COMPARISONS:
            return dual.arithmetic(kind, symbol, left, right)
        dual.require_clear(abs(left.value - right.value), left, right)
        return int(COMPARISONS[symbol](left.value, right.value))
    assert isinstance(left, int) and isinstance(right, int)
    if symbol in COMPARISONS:
        return int(COMPARISONS[symbol](left, right))
    if symbol == ">>":
        if not 0 <= right < 32:
            raise Unfair("a shift is out of range")
        return left >> right
    if symbol in "/%" and (left < 0 or right <= 0):
        raise Unfair("a division that is not of natural numbers")
    result = INTEGER_OPERATORS[symbol](left, right)
    if abs(result) >= 2**24:
        raise Unfair("an integer is too large")
    return result


class Thread:
    def __init__(
        self, program: s.Program, coordinates: dict[str, int], shared: dict[str, Address]
    ) -> None:
        self.functions = {function.name: function for function in program.functions}
        self.coordinates = coordinates
        self.threads = program.launch.threads
        self.shared = shared
        self.globals: dict[str, Address] = {}
        self.path: list[int] = []  # the ids of the calls, and the trips of the loops, that it is in
        self.frames: list[dict[str, Address]] = []
        self.heap: set[Storage] = set()
        self.returned: Value = None
        self.steps = 0
        self.trace = 0
        self.executed: set[int] = set()  # the statements' ids

    def run(self, program: s.Program, arguments: Sequence[Value]) -> Running[Value]:
        """The setup sees no input, so all that it leaves in the globals is constant."""
        self.frames.append({})
        yield from self.block(program.setup)
        self.frames.pop()
        self.heap.clear()  # the teardown frees it
        self.steps = 0
        return (yield from self.call(program.functions[-1], arguments))

    def call(self, function: s.Function, arguments: Sequence[Value]) -> Running[Value]:
        if len(self.frames) == DEEPEST_CALL:
            raise Unfair("recursion is too deep")
        self.frames.append({})
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            self.place(parameter).store(argument)
        if (yield from self.block(function.body)) is None and function.result is not VOID:
            raise Unfair("no value is returned")
        for local in self.frames.pop().values():
            local.storage.alive = False
        if not self.frames and self.heap:
            raise Unfair("a leak")
        return self.returned

    def block(self, body: s.Block) -> Running[Jump]:
        position = 0
        while position < len(body):
            jump = yield from self.statement(body[position])
            if isinstance(jump, s.Goto) and s.Label(jump.label) in body:
                position = body.index(s.Label(jump.label))
            elif jump:
                return jump
            else:
                position += 1
        return None

    def count_step(self) -> None:
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise Unfair("runs for too long")

    def statement(self, node: s.Stmt) -> Running[Jump]:
        self.count_step()
        self.executed.add(id(node))
        match node:
            case s.Assign(value=s.Call() | s.IndirectCall() | s.Collective() as call):
                self.assign(node, (yield from self.invoke(call)))
            case s.Assign():
                self.assign(node, self.value(node.value))
            case s.AtomicAdd():
                term, kind = self.value(node.value), node.place.type
                self.place(node.place).update_atomically(lambda old: binary(kind, "+", old, term))
            case s.If():
                arm = node.body if self.integer(node.condition) else node.otherwise
                return (yield from self.block(arm))
            case s.For():
                yield from self.statement(node.start)
                return (
                    yield from self.loop(node.condition, node.body, node.step, tests_first=True)
                )
            case s.While():
                return (yield from self.loop(node.condition, node.body, None, node.tests_first))
            case s.Switch():
                return (yield from self.switch(node))
            case s.Break() | s.Continue() | s.Goto():
                return node
            case s.Return():
                self.returned = self.value(node.value) if node.value else None
                return node
            case s.WithArray():
                array = allocate(element_of(node.place.type), self.integer(node.count))
                self.place(node.place).store(array)
                jump = yield from self.block(node.body)
                array.storage.alive = False
                return jump
            case s.Evaluate():
                yield from self.invoke(node.call)
            case s.Free():
                self.free(self.pointer(node.pointer))
            case s.Copy():
                self.copy(node)
            case s.Clear():
                kind = element_of(node.destination.type)
                self.pointer(node.destination).write(zeros(kind, self.integer(node.count)))
            case s.Note():
                self.trace = (self.trace * 31 + self.integer(node.value) + 1) % 2**32
            case s.Label():
                pass
            case _:
                raise TypeError(node)
        return None

    def invoke(self, node: s.Call | s.IndirectCall | s.Collective) -> Running[Value]:
        arguments = list(map(self.value, node.arguments))
        if isinstance(node, s.Collective):
            return (yield Wait(node.name, arguments, (*self.path, id(node))))
        callee = node if isinstance(node, s.Call) else self.value(node.target)
        assert isinstance(callee, s.Call | s.FunctionAddress)
        if isinstance(callee, s.FunctionAddress) and callee.in_libm:
            operands = [argument for argument in arguments if isinstance(argument, Dual)]
            return dual.apply(node.type, RULES[callee.name], operands)
        self.path.append(id(node))
        result = yield from self.call(self.functions[callee.name], arguments)
        self.path.pop()
        return result

    def assign(self, node: s.Assign, value: Value) -> None:
        place, kind = self.place(node.place), node.place.type
        if node.operator:
            value = binary(kind, node.operator, place.load(kind), value)
        if isinstance(node.place, s.Field) and isinstance(union := node.place.base.type, Union):
            # Each member has a slot of its own, so a read of any other finds it indeterminate.
            self.place(node.place.base).write([None] * size_of(union))
        place.store(value)

    def loop(
        self, condition: s.Expr, body: s.Block, step: s.Assign | None, tests_first: bool
    ) -> Running[Jump]:
        trip = 0
        while not tests_first or self.integer(condition):
            tests_first = True
            self.count_step()
            self.path.append(trip := trip + 1)
            jump = yield from self.block(body)
            self.path.pop()
            if isinstance(jump, s.Break):
                break
            if jump and not isinstance(jump, s.Continue):
                return jump
            if step:
                self.executed.add(id(step))
                self.assign(step, self.value(step.value))
        return None

    def switch(self, node: s.Switch) -> Running[Jump]:
        first = self.integer(node.value)
        for arm in node.arms[first if 0 <= first < len(node.arms) else -1 :]:
            if jump := (yield from self.block(arm.body)):
                return None if isinstance(jump, s.Break) else jump
        return None

    def free(self, pointer: Address) -> None:
        if pointer.offset or pointer.storage not in self.heap:
            raise Unfair("a bad free")
        self.heap.remove(pointer.storage)
        pointer.storage.alive = False

    def copy(self, node: s.Copy) -> None:
        destination, source = self.pointer(node.destination), self.pointer(node.source)
        count = self.integer(node.count) * size_of(element_of(node.destination.type))
        if node.function == "memcpy" and destination.overlaps(source, count):
            raise Unfair("memcpy between objects that overlap")
        destination.write(source.read(count))

    def place(self, node: s.Expr) -> Address:
        match node:
            case s.Shared():
                return self.shared[node.name]
            case s.Global():
                if node.name not in self.globals:
                    self.globals[node.name] = allocate(node.type)
                    for index, element in enumerate(node.initial):
                        slot = self.globals[node.name].element(element.type, index)
                        slot.store(self.value(element))
                return self.globals[node.name]
            case s.Var():
                frame = self.frames[-1]
                if node.name not in frame:
                    frame[node.name] = allocate(node.type)
                return frame[node.name]
            case s.Index():
                return self.pointer(node.base).element(node.type, self.integer(node.index))
            case s.Field():
                assert isinstance(node.base.type, Struct)
                return self.place(node.base).field(node.base.type, node.name)
        raise TypeError(node)

    def value(self, node: s.Expr) -> Value:
        match node:
            case s.Var() | s.Index() | s.Field():
                place = self.place(node)
                return place if isinstance(node.type, Array) else place.load(node.type)
            case s.Const():
                return int(node.value) if node.type is INT else dual.constant(node.type, node.value)
            case s.Binary():
                if node.operator == "&&":
                    return int(self.integer(node.left) != 0 and self.integer(node.right) != 0)
                if node.operator == "||":
                    return int(self.integer(node.left) != 0 or self.integer(node.right) != 0)
                left, right = self.value(node.left), self.value(node.right)
                return binary(node.type, node.operator, left, right)
            case s.Math():
                operands = [self.real(argument) for argument in node.arguments]
                return dual.apply(node.type, RULES[node.name], operands)
            case s.Cast():
                return self.cast(node)
            case s.Select():
                return self.value(node.then if self.integer(node.condition) else node.otherwise)
            case s.Negate():
                return dual.negate(node.type, self.real(node.operand))
            case s.Coordinate():
                return self.coordinates[node.name]
            case s.AddressOf():
                return self.place(node.place)
            case s.FunctionAddress():
                return node
            case s.Threads():
                return self.threads
            case s.Allocate():
                return self.allocate(node)
        raise TypeError(node)

    def cast(self, node: s.Cast) -> Value:
        if node.operand.type is INT:
            return dual.constant(node.type, self.integer(node.operand))
        operand = self.real(node.operand)
        return dual.truncate(operand) if node.type is INT else dual.convert(operand)

    def allocate(self, node: s.Allocate) -> Address:
        kind, count = element_of(node.type), self.integer(node.count)
        address = allocate(kind, count)
        if node.function == "calloc":
            address.write(zeros(kind, count))
        self.heap.add(address.storage)
        return address

    def integer(self, node: s.Expr) -> int:
        value = self.value(node)
        assert isinstance(value, int)
        return value

    def real(self, node: s.Expr) -> Dual:
        value = self.value(node)
        assert isinstance(value, Dual)
        return value

    def pointer(self, node: s.Expr) -> Address:
        value = self.value(node)
        assert isinstance(value, Address)
        return value
