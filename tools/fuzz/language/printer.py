"""Prints a program as source that is both C and CUDA C++."""

from collections.abc import Iterable, Iterator

from . import syntax as s
from .ctype import (
    FLOAT,
    INT,
    VOID,
    Array,
    FunctionPointer,
    Pointer,
    Struct,
    Type,
    Union,
    View,
    element_of,
)

SPECIFIERS = {
    s.Home.STATIC: "static ",
    s.Home.EXTERNAL: "",
    s.Home.THREAD_LOCAL: "static _Thread_local ",
}


def indent(lines: Iterable[str]) -> Iterator[str]:
    return ("  " + line for line in lines)


def keyword(kind: Struct) -> str:
    return "union" if isinstance(kind, Union | View) else "struct"


def libm_name(name: str, kind: Type) -> str:
    return name + "f" * (kind is FLOAT)


class Printer:
    """`prefix` goes before every global name, so that many programs can share a file."""

    def __init__(self, program: s.Program, prefix: str) -> None:
        self.program = program
        self.prefix = prefix
        self.used_labels = {node.label for node in s.walk(program) if isinstance(node, s.Goto)}

    def lines(self) -> Iterator[str]:
        for struct in self.program.structs:
            yield f"{self.declare(struct)} {self.fields(struct)};"
        if s.dynamic_doubles(self.program):
            yield f"extern __shared__ double {self.prefix}dynamic[];"
        functions = s.called_functions(self.program)
        if self.program.setup:
            functions.append(s.Function("setup", VOID, (), self.program.setup))
            functions.append(s.Function("teardown", VOID, (), s.teardown(self.program)))
        defined: set[str] = set()
        for function in functions:
            yield ""
            for node in s.walk(function):
                if isinstance(node, s.Global) and node.name not in defined:
                    defined.add(node.name)
                    yield self.define(node)
            yield from self.function(function)

    def fields(self, struct: Struct) -> str:
        return f"{{ {' '.join(self.declare(kind, name) + ';' for name, kind in struct.fields)} }}"

    def define(self, var: s.Global) -> str:
        name = self.prefix + var.name
        if var.home is s.Home.FUNCTION:
            head = self.declare(Pointer(var.type, 1), f"{name}(void)")
            return f"static {head} {{ static {self.declare(var.type, 'own')}; return &own; }}"
        initial = f" = {{{self.join(*var.initial)}}}" if var.initial else ""
        return (
            f"{SPECIFIERS[var.home]}{self.declare(var.type, 'const ' * var.const + name)}{initial};"
        )

    def declare(self, kind: Type, name: str = "") -> str:
        match kind:
            case Pointer(element=Array()):
                return self.declare(kind.element, f"(*{name})")
            case Pointer():
                return "const " * kind.const + self.declare(kind.element, "*" + name)
            case Array():
                return self.declare(kind.element, f"{name}[{kind.length}]")
            case Struct():
                which = self.prefix + kind.name if kind.name else self.fields(kind)
                return f"{keyword(kind)} {which} {name}".rstrip()
            case FunctionPointer():
                parameters = ", ".join(map(self.declare, kind.parameters))
                return self.declare(kind.result, f"(*{name})({parameters})")
        return f"{kind.value} {name}".rstrip()

    def function(self, function: s.Function) -> Iterator[str]:
        parameters = ", ".join(self.declare(var.type, var.name) for var in function.parameters)
        head = self.declare(
            function.result, f"{self.prefix}{function.name}({parameters or 'void'})"
        )
        nodes = list(s.walk(function.body))
        # At -O3, LLVM 22's argument promotion miscompiles a static recursive function that writes
        # through one pointer what it reads through another.
        recursive = any(isinstance(node, s.Call) and node.name == function.name for node in nodes)
        yield f"{'static ' * (not recursive)}DEVICE {'NOINLINE ' * function.noinline}{head} {{"
        declared = {var.name for var in function.parameters}
        declared |= {node.place.name for node in nodes if isinstance(node, s.WithArray)}
        declared |= {node.name for node in nodes if isinstance(node, s.Global)}
        for node in nodes:
            if isinstance(node, s.Var) and node.name not in declared:
                declared.add(node.name)
                yield f"  {self.local(node)};"
        yield from self.block(function.body)
        yield "}"

    def local(self, var: s.Var) -> str:
        if not isinstance(var, s.Shared):
            return self.declare(var.type, var.name)
        if var.offset is None:
            return "__shared__ " + self.declare(var.type, var.name)
        pointer = self.declare(element_of(var.type), "*")
        return f"{pointer}{var.name} = ({pointer})&{self.prefix}dynamic[{var.offset}]"

    def block(self, body: s.Block) -> Iterator[str]:
        return indent(line for statement in body for line in self.statement(statement))

    def statement(self, node: s.Stmt) -> list[str]:
        match node:
            case s.If():
                lines = [f"if ({self.expr(node.condition)}) {{", *self.block(node.body)]
                if node.otherwise:
                    lines += ["} else {", *self.block(node.otherwise)]
                return [*lines, "}"]
            case s.For():
                head = self.simple(node.start), self.expr(node.condition), self.simple(node.step)
                return [f"for ({'; '.join(head)}) {{", *self.block(node.body), "}"]
            case s.While(tests_first=True):
                return [f"while ({self.expr(node.condition)}) {{", *self.block(node.body), "}"]
            case s.While():
                return ["do {", *self.block(node.body), f"}} while ({self.expr(node.condition)});"]
            case s.Switch():
                lines = [f"switch ({self.expr(node.value)}) {{"]
                for number, arm in enumerate(node.arms):
                    label = "default" if number == len(node.arms) - 1 else f"case {number}"
                    lines += [label + (":" if arm.body else ":;"), *self.block(arm.body)]
                return [*lines, "}"]
            case s.WithArray():
                name = f"{node.place.name}[{self.expr(node.count)}]"
                declaration = self.declare(element_of(node.place.type), name)
                return ["{", f"  {declaration};", *self.block(node.body), "}"]
            case s.Label():
                return [node.name + ":;"] if node.name in self.used_labels else []
        return [self.simple(node) + ";"]

    def simple(self, node: s.Stmt) -> str:
        match node:
            case s.Assign():
                return f"{self.expr(node.place)} {node.operator}= {self.expr(node.value)}"
            case s.AtomicAdd():
                return f"atomicAdd(&{self.join(node.place, node.value)})"
            case s.Evaluate():
                return self.expr(node.call)
            case s.Break():
                return "break"
            case s.Continue():
                return "continue"
            case s.Goto():
                return f"goto {node.label}"
            case s.Return():
                return f"return {self.expr(node.value)}" if node.value else "return"
            case s.Free():
                return f"free({self.expr(node.pointer)})"
            case s.Copy():
                size = self.size(node.destination, node.count)
                return f"{node.function}({self.join(node.destination, node.source)}, {size})"
            case s.Clear():
                size = self.size(node.destination, node.count)
                return f"memset({self.expr(node.destination)}, 0, {size})"
            case s.Note():
                return f"note({self.expr(node.value)})"
        raise TypeError(node)

    def expr(self, node: s.Expr) -> str:
        match node:
            case s.Global(home=s.Home.FUNCTION):
                return f"(*{self.prefix}{node.name}())"
            case s.FunctionAddress(type=FunctionPointer(result=result), in_libm=True):
                return libm_name(node.name, result)
            case s.Global() | s.FunctionAddress():
                return self.prefix + node.name
            case s.Var():
                return node.name
            case s.Const() if node.type is INT:
                return str(int(node.value))
            case s.Const():
                return repr(float(node.value)) + "f" * (node.type is FLOAT)
            case s.Coordinate():
                return f"(int){node.name}"
            case s.Threads():
                return str(self.program.launch.threads)
            case s.Index():
                return f"{self.operand(node.base)}[{self.expr(node.index)}]"
            case s.Field():
                return f"{self.operand(node.base)}.{node.name}"
            case s.AddressOf():
                return "&" + self.expr(node.place)
            case s.Negate():
                return "-" + self.operand(node.operand)
            case s.Cast():
                return f"({self.declare(node.type)}){self.operand(node.operand)}"
            case s.Binary():
                return f"{self.operand(node.left)} {node.operator} {self.operand(node.right)}"
            case s.Select():
                choices = f"{self.operand(node.then)} : {self.operand(node.otherwise)}"
                return f"{self.operand(node.condition)} ? {choices}"
            case s.Math():
                return f"{libm_name(node.name, node.type)}({self.join(*node.arguments)})"
            case s.Call():
                return f"{self.prefix}{node.name}({self.join(*node.arguments)})"
            case s.IndirectCall():
                return f"{self.operand(node.target)}({self.join(*node.arguments)})"
            case s.Collective():
                return f"{node.name}({self.join(*node.arguments)})"
            case s.Allocate(function="calloc"):
                return f"calloc({self.expr(node.count)}, {self.element_size(node)})"
            case s.Allocate():
                return f"malloc({self.size(node, node.count)})"
        raise TypeError(node)

    def operand(self, node: s.Expr) -> str:
        text = self.expr(node)
        loose = isinstance(node, s.Binary | s.Select | s.AddressOf) or text.startswith("-")
        return f"({text})" if loose else text

    def join(self, *nodes: s.Expr) -> str:
        return ", ".join(map(self.expr, nodes))

    def element_size(self, pointer: s.Expr) -> str:
        return f"sizeof({self.declare(element_of(pointer.type))})"

    def size(self, pointer: s.Expr, count: s.Expr) -> str:
        return f"{self.operand(count)} * {self.element_size(pointer)}"
