#!/usr/bin/env python3
"""Turns cases.txt into checks of the table of maths rules.

table.py coverage        fails unless the cases and the table have the same names
table.py host|device     prints the functions and their true derivatives, for table.h
table.py host-19         the same, less the intrinsics that LLVM 19 lacks
table.py reference       adds new points to reference.txt, by finite differences of 1,500 bits
"""

import importlib
import re
import sys
from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
TABLE = HERE.parents[2] / "pass/rules/Math.cpp"


class Precision(NamedTuple):
    ctype: str
    libm: str
    literal: str
    llvm: str
    bits: int
    exponents: int


PRECISIONS = {
    "f": Precision("float", "f", "f", "f32", 24, 128),
    "d": Precision("double", "", "", "f64", 53, 1024),
    "l": Precision("long double", "l", "L", "f80", 64, 16384),
}
INTEGERS = {"i": "int", "k": "long", "b": "bool"}
# The type and the argument for each letter. T is the precision.
PARAMETERS = {name: ("T", f"x[{i}]") for i, name in enumerate("abcd")} | {
    "n": ("int", "n"),
    "k": ("long", "n"),
    "p": ("int *", "&whole"),
    "q": ("T *", "&part"),
    "w": ("long double", "9"),
    "z": ("int", "3"),
}
INSTRUCTIONS = {
    "fadd": "x[0] + x[1]",
    "fsub": "x[0] - x[1]",
    "fneg": "-x[0]",
    "fmul": "x[0] * x[1]",
    "fdiv": "x[0] / x[1]",
    "frem": "REMAINDER(x[0], x[1])",
    "fpext": "double(x[0])",
    "fptrunc": "float(x[0])",
    "fcmp": "x[0] < 1",
    "fptosi": "int(x[0])",
    "fptoui": "unsigned(x[0])",
}
# The functions that both runtimes have, and the intrinsics that NVPTX has instructions for.
ON_BOTH = re.compile(
    r"__adpass_(?!follow|constant)|llvm\.(sqrt|fma|fmuladd|fabs|copysign|m..num|floor|trunc)\."
)
NOT_IN_LLVM_19 = re.compile(r"llvm\.(m..imumnum|atan2|canonicalize|sincos|modf)")
# What a symbol has besides its name in the table, and besides a suffix for its precision.
DECORATION = re.compile(
    r"^(llvm\.(nvvm\.)?|__nv_(fast_)?|__adpass_|__(?=.+_finite$))|(?<=\w\w)_finite$"
    r"|(_r[nzud]|_ieee|\.(r[nzmp]|approx|full|ftz|nan|f|d|[fi]\d+))(?=$|[._])"
)


class Spelling(NamedTuple):
    """One function to differentiate."""

    library: str
    symbol: str
    operands: str
    result: str

    def runs_on(self, target: str) -> bool:
        if self.symbol.startswith(("__nv_", "llvm.nvvm.")):
            return target == "device"
        if target == "device":
            anywhere = self.library == "op" or bool(ON_BOTH.match(self.symbol))
            return anywhere and self.operands != "l"
        return target == "host" or not NOT_IN_LLVM_19.match(self.symbol)

    def names(self) -> set[str]:
        """Its name in the table is one of these."""
        bare = DECORATION.sub("", self.symbol)
        suffix = PRECISIONS[self.operands].libm
        return {
            bare,
            re.sub(rf"{suffix}(?=(_r)?$)", "", bare, count=1),
            re.sub(r"f\d+x?$", "", bare),
        }


class Point(NamedTuple):
    text: str
    edge_of: str
    numbers: list[str]
    left_out: list[str]


class Case(NamedTuple):
    parameters: str
    result: str
    definition: str
    points: list[Point]
    words: list[str]

    def variables(self) -> list[str]:
        return [letter for letter in self.parameters if letter in "abcd"]

    def entries(self) -> list[str]:
        """The value and its derivatives, each as the variables that it is taken by."""
        pairs = combinations_with_replacement(self.variables(), 2)
        return ["", *self.variables(), *map("".join, pairs)]

    def arguments(self, point: Point) -> dict[str, str]:
        letters = [letter for letter in self.parameters if letter in "abcdnk"]
        return dict(zip(letters, point.numbers, strict=True))

    def key(self, point: Point) -> str:
        return f"{self.definition} | {point.text}"

    def spellings(self) -> Iterator[Spelling]:
        for word in self.words:
            libraries, _, rest = word.rpartition(":")
            name, _, types = rest.partition("/")
            if types:
                yield Spelling(libraries, name, types[0], types[-1])
                continue
            for library in libraries.split(","):
                for letter in {"nv": "fd", "via": ""}.get(library, "fdl"):
                    yield Spelling(library, self.symbol(library, name, letter), letter, letter)

    def symbol(self, library: str, name: str, letter: str) -> str:
        precision = PRECISIONS[letter]
        if library == "llvm":
            return f"llvm.{name}.{precision.llvm}" + ".i32" * ("n" in self.parameters)
        return name if library == "op" else "__nv_" * (library == "nv") + name + precision.libm


def read_point(text: str) -> Point:
    edge_of, _, rest = text.rpartition(":")
    numbers, *left_out = rest.split("!")
    return Point(text.strip(), edge_of.strip(), numbers.split(), [*map(str.strip, left_out)])


def read_cases() -> list[Case]:
    cases: list[Case] = []
    for line in (HERE / "cases.txt").read_text().splitlines():
        if line.startswith(" "):
            cases[-1].words.extend(line.split())
        elif line and not line.startswith("#"):
            signature, definition, points = line.split(" | ")
            parameters, _, result = signature.partition(">")
            cases.append(
                Case(parameters, result, definition, [*map(read_point, points.split(";"))], [])
            )
    return cases


def check_coverage(cases: list[Case], source: str) -> int:
    rules = source[source.index("MathRule Rules[]") : source.index("// clang-format on")]
    lists = re.findall(r'^ *\{((?:"[^"]*"\s*)+)', rules, re.MULTILINE)
    names = {name.strip(".&") for text in lists for name in text.replace('"', " ").split()}
    spellings = [spelling for case in cases for spelling in case.spellings()]
    checked = {word[4:] for case in cases for word in case.words if word.startswith("via:")}
    checked.update(*(spelling.names() for spelling in spellings))
    faults = [f"the rule for '{name}' has no case" for name in sorted(names - checked)]
    faults += [f"'{s.symbol}' has no rule" for s in spellings if not s.names() & names]
    print("\n".join(faults) or f"{len(names)} names in {len(spellings)} spellings")
    return 1 if faults else 0


def read_reference() -> dict[str, str]:
    lines = (HERE / "reference.txt").read_text().splitlines()[1:]
    return {key: numbers for key, _, numbers in (line.rpartition(" | ") for line in lines)}


def write_reference(cases: list[Case]) -> None:
    mpmath = importlib.import_module("mpmath")
    mpmath.mp.prec = 1500

    def derivative(case: Case, at: dict[str, Any], by: str, step: Any) -> Any:
        if not by:
            return mpmath.mpf(eval(case.definition, vars(mpmath), at))
        x = at[by[0]]
        h = step * (abs(x) or 1)
        above, below = (derivative(case, at | {by[0]: x + d}, by[1:], step) for d in (h, -h))
        return (above - below) / (2 * h)

    def settled(case: Case, at: dict[str, Any], by: str) -> str:
        """A difference that changes with its step is the error in a zero."""
        coarse, fine = (derivative(case, at, by, mpmath.ldexp(1, -n)) for n in (100, 110))
        return str(mpmath.nstr(fine, 22)) if abs(coarse - fine) < abs(fine) / 10**25 else "0"

    known, lines = read_reference(), {}
    for case in cases:
        for point in case.points if case.definition != "step" else []:
            bits = PRECISIONS[point.edge_of or "f"].bits
            at = {
                letter: int(text) if letter in "nk" else mpmath.mpf(text, prec=bits)
                for letter, text in case.arguments(point).items()
            }
            key = case.key(point)
            lines[key] = known.get(key) or " ".join(settled(case, at, by) for by in case.entries())
    header = (
        "# Written by `table.py reference`: the value, the gradient and the Hessian's upper half.\n"
    )
    text = "".join(f"{key} | {numbers}\n" for key, numbers in lines.items())
    (HERE / "reference.txt").write_text(header + text)


def truth(case: Case, point: Point, letter: str, numbers: list[str]) -> str:
    """A table::Truth. An entry that is not a normal number or zero is left unchecked."""
    limit = Decimal(2) ** PRECISIONS[letter].exponents

    def literal(by: str, text: str) -> str:
        size = abs(Decimal(text))
        checked = by not in point.left_out and size.is_finite() and 4 / limit <= size < limit
        return "0" if not size else f"{text}L" if checked else "NAN"

    at = case.arguments(point)
    suffix = PRECISIONS[point.edge_of or "f"].literal
    x = ", ".join(f"{Decimal(at[name]):e}{suffix}" for name in case.variables())
    entries = ", ".join(literal(*pair) for pair in zip(case.entries(), numbers, strict=True))
    count, n, edge = len(case.variables()), at.get("n", at.get("k", "0")), int(bool(point.edge_of))
    return f'{{"{point.text}", {edge}, {count}, {n}, {{{x}}}, {{{entries}}}}}'


def invoke(case: Case, spelling: Spelling, alias: str) -> tuple[str, str]:
    """A declaration that reaches the symbol without clang knowing what it is, and a call."""
    if spelling.library == "op":
        return "", INSTRUCTIONS[spelling.symbol]
    types, arguments = zip(*(PARAMETERS[letter] for letter in case.parameters), strict=True)
    if spelling.library == "builtin":
        return "", f"__builtin_{spelling.symbol}({', '.join(arguments)})"
    result = INTEGERS.get(case.result, PRECISIONS[spelling.result].ctype)
    parameters = ", ".join(types).replace("T", PRECISIONS[spelling.operands].ctype)
    declaration = f'DEVICE {result} {alias}({parameters}) noexcept asm("{spelling.symbol}");\n'
    return declaration, f"{alias}({', '.join(arguments)})"


def print_checks(cases: list[Case], target: str) -> None:
    reference = {key: numbers.split() for key, numbers in read_reference().items()}
    for letter in "fd" if target == "device" else "fdl":
        ctype = PRECISIONS[letter].ctype
        chosen = [
            (c, s)
            for c in cases
            for s in c.spellings()
            if s.operands == letter and s.runs_on(target)
        ]
        declarations, calls, checks = "", "", ""
        for index, (case, spelling) in enumerate(chosen):
            declaration, call = invoke(case, spelling, f"{letter}{index}")
            declarations += declaration
            # Inlining libdevice into every derivative would multiply the time to compile.
            keep = "[[clang::noinline]] " * spelling.symbol.startswith("__nv_")
            calls += f"  case {index}: {keep}return {call};\n"
            fast = bool(re.search("fast|approx|full", spelling.symbol))
            bits = 16 if fast else min(PRECISIONS[t].bits for t in (letter, spelling.result))
            for point in case.points:
                if point.edge_of in ("", letter) and not (fast and point.edge_of):
                    step = ["NaN"] + ["0"] * (len(case.entries()) - 1)
                    numbers = step if case.definition == "step" else reference[case.key(point)]
                    expected = truth(case, point, letter, numbers)
                    checks += f'  {{{index}, "{spelling.symbol}", {bits}, {expected}}},\n'
        print(f"{declarations}DEVICE {ctype} function(int which, const {ctype} *x, int n) {{")
        print(f"  {ctype} part;\n  int whole;\n  switch (which) {{\n{calls}  }}\n  return NAN;\n}}")
        print(f"template <> std::initializer_list<Check> checks<{ctype}> = {{\n{checks}}};")


def main() -> int:
    cases = read_cases()
    match sys.argv[1:]:
        case ["coverage"]:
            return check_coverage(cases, TABLE.read_text())
        case ["coverage", table]:
            return check_coverage(cases, Path(table).read_text())
        case ["host" | "host-19" | "device" as target]:
            print_checks(cases, target)
        case ["reference"]:
            write_reference(cases)
        case _:
            sys.exit(__doc__)
    return 0


if __name__ == "__main__":
    sys.exit(main())
