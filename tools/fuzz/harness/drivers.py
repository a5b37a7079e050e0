"""Writes the driver that makes a case's wide or nested request. `x3` is buffer x in layer 3."""

from collections.abc import Iterator

from ..language import entry
from ..language.ctype import FLOAT
from ..language.extra import Extra, Mode, Passing, Seeds
from ..language.syntax import Program


def shadows(buffer: entry.Buffer, extra: Extra, layer: int = 0) -> list[str]:
    return [f"{buffer.name}{extra.shadow(layer, lane)}" for lane in range(extra.width)]


def pointer(program: Program, extra: Extra, buffer: entry.Buffer, layer: int = 0) -> str:
    """A buffer's marker, and what follows it."""
    if not buffer.active:
        return f"ad_const, {buffer.name}"
    primal, lanes = f"{buffer.name}{layer}", shadows(buffer, extra, layer)
    passing = dict(zip(entry.POINTER_ARGUMENTS, extra.passing, strict=True)).get(buffer)
    if passing is Passing.CONSTANT_STRIDE:
        length = buffer.length * (program.launch.threads if buffer.owned else 1)
        return f"ad_dupv, {length * (4 if buffer.element is FLOAT else 8)}, {primal}, {lanes[0]}"
    if passing is Passing.RUN_TIME_STRIDE:
        stride = f"(char *){buffer.name}2 - (char *){buffer.name}1"
        return f"ad_dupv, {stride}, {primal}, {lanes[0]}"
    return ", ".join(["ad_dup", primal, *lanes])


def request(intrinsic: str, function: str, extra: Extra, arguments: list[str]) -> str:
    width = [f"ad_width, {extra.width}"] if extra.kind.widths else []
    return ",\n      ".join([f"{intrinsic}((void *){function}", *width, *arguments]) + ");"


def driver(prefix: str, statements: list[str]) -> Iterator[str]:
    yield f"KERNEL void {prefix}extra(EXTRA_PARAMETERS) {{"
    yield "  const int t = thread_number();\n  if (t >= threads)\n    return;"
    yield from ("  " + statement for statement in statements)
    yield "}"


def wide(program: Program, extra: Extra, prefix: str) -> Iterator[str]:
    """Does what DRIVER does, in every lane."""
    scalars, results = (
        [f"{name}[t]" for name in shadows(buffer, extra)]
        for buffer in (entry.SCALAR_ARGUMENT, entry.RESULT)
    )
    if extra.kind.outer is Mode.FORWARD:
        last = ["ad_dup", "a0[t]", *scalars]
        ends = [f"{result} = result.lanes[{lane}];" for lane, result in enumerate(results)]
    else:
        seeds = {Seeds.NONE: [], Seeds.ONE: results[:1], Seeds.EACH: results}[extra.seeds]
        last = ["ad_out", "a0[t]", *seeds]
        ends = [f"{scalar} += result.lanes[{lane}];" for lane, scalar in enumerate(scalars)]
        ends += [f"{result} = 0;" for result in results]
    arguments = ["ad_primal_return"] * program.primal_return
    arguments += [pointer(program, extra, buffer) for buffer in entry.POINTER_ARGUMENTS]
    if program.primal_return:
        ends.append("r0[t] = result.value;")

    struct, intrinsic = f"struct {prefix}Lanes", f"{extra.kind.outer.value}_{prefix}lanes"
    yield f"{struct} {{ double {'value, ' * program.primal_return}lanes[{extra.width}]; }};"
    yield f"INTRINSIC({struct}, {intrinsic});"
    function = prefix + program.functions[-1].name
    call = request(intrinsic, function, extra, [*arguments, ", ".join(last)])
    yield from driver(prefix, [f"const {struct} result = {call}", *ends])


def nested(program: Program, extra: Extra, prefix: str) -> Iterator[str]:
    """Differentiates a function that does what DRIVER does."""
    assert extra.kind.inner
    function, form = prefix + program.functions[-1].name, request_form(program)
    yield f"INNER({prefix}inner, {function}, {form}, {extra.kind.inner.name}_STEP)"
    arguments = ["ad_const, t"] + [
        pointer(program, extra, buffer, layer)
        for buffer in (*entry.POINTER_ARGUMENTS, entry.SCALAR_ARGUMENT, entry.RESULT)
        for layer in range(1 + buffer.active)
    ]
    call = request(f"{extra.kind.outer.value}_void", f"{prefix}inner", extra, arguments)
    yield from driver(prefix, [call])


def request_form(program: Program) -> str:
    return "WITH_VALUE" if program.primal_return else "DERIVATIVE_ONLY"


def extra_driver(program: Program, extra: Extra, prefix: str) -> Iterator[str]:
    return (nested if extra.kind.inner else wide)(program, extra, prefix)
