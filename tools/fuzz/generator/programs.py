"""Whole programs: struct types, callees, the function to differentiate and its launch."""

from contextlib import suppress
from dataclasses import replace
from random import Random

from ..language import entry
from ..language import syntax as s
from ..language.ctype import (
    DOUBLE,
    FLOAT,
    INT,
    VOID,
    Array,
    FunctionPointer,
    Pointer,
    Scalar,
    Struct,
    Type,
)
from ..language.entry import SPAN
from . import actions, indirect, objects, statics, unions
from . import expressions as e
from .features import Feature, Features
from .scope import CALLER, LOCAL, Draft, Root, Scope, Unavailable
from .statements import block, staged_loop

# Blocks, width and height: less than a warp, whole and partial warps, and warps that span rows.
SHAPES = (
    (1, 7, 1),
    (3, 5, 1),
    (2, 3, 3),
    (1, 32, 1),
    (1, 40, 1),
    (1, 6, 7),
    (2, 34, 1),
    (2, 11, 3),
)


def featured_types(draft: Draft) -> list[Type]:
    """The types that a program's features make likelier as fields, locals and parameters."""
    mixed = Feature.MIXED_POINTERS in draft.features
    tagged = filter(unions.is_tagged, draft.structs)
    return [*tagged, *draft.targets, *[draft.span(const=True)] * mixed]


def make_struct(draft: Draft) -> Struct:
    extras: list[Type] = [INT, INT, *draft.reals, draft.span(), draft.span(const=True)]
    extras += [Array(draft.real_type(), 2), *draft.structs, *featured_types(draft) * 3]
    kinds = [draft.real_type(), *draft.random.choices(extras, k=draft.random.randint(1, 3))]
    draft.random.shuffle(kinds)
    return Struct(draft.name("S"), tuple((f"f{i}", kind) for i, kind in enumerate(kinds)))


def local_types(draft: Draft, count: int) -> list[Type]:
    menu: list[list[Type]] = [
        [draft.real_type()],
        [INT],
        [Array(draft.real_type(), draft.random.randint(SPAN, SPAN + 2))],
        [Array(draft.real_type(), SPAN)],
        [Array(INT, SPAN)],
        [draft.span(), draft.span()],
        [draft.span(const=True)],
    ]
    return [kind for group in draft.random.sample(menu, count) for kind in group]


def declare(scope: Scope, kinds: list[Type]) -> tuple[Scope, s.Block, s.Block]:
    """Adds locals. Returns the wider scope, and the statements that fill them and fold them."""
    start: s.Block = (s.Assign(scope.total, e.real(scope, scope.total.type, 1)),)
    end: s.Block = ()
    for kind in kinds:
        var = scope.draft.variable(kind, "p" if isinstance(kind, Pointer) else "s")
        start += objects.fill(scope, var)
        end += objects.fold(scope, var)
        scope = scope.with_roots(Root(var))
    return scope.with_roots(Root(scope.total, assignable=False, addressable=False)), start, end


def parameter_types(draft: Draft) -> list[Type]:
    menu: list[Type] = [draft.span(), draft.span(const=True), draft.real_type(), Pointer(INT, SPAN)]
    menu += [Pointer(draft.real_type(), SPAN, const=True), Pointer(draft.real_type(), 1)]
    for struct in draft.structs:
        menu += [struct, Pointer(struct, 1)] * 2
    menu += featured_types(draft) * 3
    return [draft.span(), *draft.random.choices(menu, k=draft.random.randint(1, 2)), INT]


def deliver(scope: Scope, result: Type, output: s.Var) -> s.Block:
    """The statements that end a callee. The total leaves in its result, or through `output`."""
    if result in scope.draft.reals:
        return (s.Return(e.cast(result, e.scaled(scope, scope.total))),)
    slot = s.Index(scope.draft.reals[0], output, e.number(scope.random.randrange(SPAN)))
    stored = s.Assign(slot, e.cast(slot.type, e.scaled(scope, scope.total, 0.1, 0.4)), "+")
    if result is VOID:
        return stored, s.Return(None)
    returned = scope.draft.variable(result, "t")
    return stored, *objects.fill(scope.lasting(CALLER), returned), s.Return(returned)


def callee_type(draft: Draft) -> FunctionPointer:
    parameters = tuple(parameter_types(draft))
    results: list[Type] = [VOID, draft.real_type(), draft.span(), *draft.structs]
    if Feature.MIXED_POINTERS in draft.features:
        results += [draft.span(const=True)] * 2
    return FunctionPointer(draft.random.choice(results), parameters)


def make_callee(draft: Draft, signature: FunctionPointer | None = None) -> s.Function:
    signature = signature or callee_type(draft)
    parameters = tuple(draft.variable(kind, "q") for kind in signature.parameters)
    result = signature.result
    function = s.Function(draft.name("g"), result, parameters, (), noinline=draft.chance(0.6))
    recursive = not draft.device and draft.chance(0.3)
    depth = parameters[-1]
    roots = [Root(var, CALLER) for var in parameters[:-1]]
    roots.append(Root(depth, CALLER, assignable=not recursive, addressable=False))
    roots += draft.globals
    scope = Scope(
        draft, tuple(roots), draft.variable(draft.real_type(), "total"), loops=1 + recursive
    )
    scope, start, end = declare(scope, local_types(draft, draft.random.randint(0, 1)))
    for var in parameters:
        end += objects.fold(scope, var)
    finish = deliver(scope, result, parameters[0])
    if not isinstance(result, Struct):
        scope = scope.with_exit("return", finish)

    body = block(scope, draft.random.randint(1, 3))
    for var in parameters:
        if isinstance(var.type, FunctionPointer):
            body += indirect.call_through(scope, var)
    if recursive:
        calls: s.Block = ()
        for _ in range(draft.random.choice((1, 1, 2))):
            calls += actions.call_to(scope, function, [e.binary(depth, "-", e.number(1))])
        body += (s.If(e.compare(depth, ">", e.number(0)), calls), *block(scope, 1))
    return replace(function, body=start + body + end + finish)


def make_allocator(draft: Draft) -> s.Function:
    """A callee that returns new memory."""
    parameters = draft.variable(draft.span(const=True), "q"), draft.variable(INT, "q")
    array, count = draft.variable(draft.span(), "b"), e.number(SPAN)
    scope = Scope(draft, tuple(map(Root, parameters)), draft.variable(DOUBLE, "total"))
    start = s.Assign(array, s.Allocate(array.type, "malloc", count))
    body = start, *objects.each_element(scope, array, count, objects.fill), s.Return(array)
    return s.Function(draft.name("g"), array.type, parameters, body, noinline=draft.chance(0.6))


def last_writes(scope: Scope) -> s.Block:
    """A loop with the only store to an array that exists already, and no other to memory."""
    roots = [root for root in scope.roots if root.writable]
    memory = [root.var for root in roots if not isinstance(root.var.type, Scalar)]
    arrays = [
        var
        for var in memory
        if isinstance(var.type, Array | Pointer)
        and var.type.element in scope.draft.reals
        and e.reaches(var.type, lambda kind: kind in scope.draft.reals, writes=True)
    ]
    return staged_loop(scope.sealing(*memory), scope.random.choice(arrays), 1)


def entry_roots(draft: Draft) -> tuple[list[Root], s.Block]:
    """The arguments that a program uses, and the statements that move to a thread's own parts."""
    roots = [Root(entry.SCALAR_PARAMETER, LOCAL)] if DOUBLE in draft.reals else []
    own: s.Block = ()
    for buffer in entry.POINTER_ARGUMENTS:
        if buffer.element is not INT and buffer.element not in draft.reals:
            continue
        var, constant = buffer.pointer, not buffer.active and buffer.element is not INT
        addressable = not constant or Feature.MIXED_POINTERS in draft.features
        if not addressable and draft.chance(0.5):
            continue
        roots.append(
            Root(var, CALLER, assignable=False, addressable=addressable, constant=constant)
        )
        if buffer.owned and draft.device:
            first = e.binary(s.Coordinate(INT, entry.THREAD_NUMBER), "*", e.number(buffer.length))
            own += (s.Assign(var, s.AddressOf(var.type, s.Index(buffer.element, var, first))),)
    return roots, own


def make_entry(draft: Draft) -> s.Function:
    roots, own = entry_roots(draft)
    kinds = [draft.real_type(), *local_types(draft, draft.random.randint(1, 2))]
    for struct in draft.structs:
        kinds += draft.random.choice(([struct, struct], [Array(struct, 2)], [struct]))
    scope = Scope(draft, (*roots, *draft.globals), draft.variable(draft.reals[0], "total"))
    scope, start, end = declare(scope, kinds + featured_types(draft))
    end += statics.fold(scope)
    if DOUBLE in draft.reals:
        end += objects.fold(scope, entry.SCALAR_PARAMETER)
    finish = (s.Return(e.cast(DOUBLE, scope.total)),)
    scope = scope.with_exit("return", finish)

    body = block(scope, draft.random.randint(4, 8 if draft.device else 11))
    if draft.targets:
        with suppress(Unavailable):
            body += indirect.call(scope)
    for callee in reversed(draft.functions):
        if callee.name not in draft.called:
            with suppress(Unavailable):
                body += actions.call_to(scope, callee)
    body += block(scope, 2)
    if draft.chance(0.2):
        with suppress(Unavailable):
            body += last_writes(scope)
    return s.Function("f", DOUBLE, entry.PARAMETERS, own + start + body + end + finish)


def make_launch(draft: Draft) -> s.Launch:
    blocks, width, height = draft.random.choice(SHAPES)
    idle = draft.random.choice((0, 0, 1, 2))
    return s.Launch(blocks, width, height, blocks * width * height - idle)


def choose_reals(random: Random) -> tuple[Scalar, ...]:
    choices = (DOUBLE,), (FLOAT,), (DOUBLE, FLOAT), (FLOAT, DOUBLE)
    return random.choices(choices, (5, 1, 2, 2))[0]


def add_rivals(draft: Draft) -> None:
    """Two callees of one type, for pointers to choose between."""
    signature = callee_type(draft)
    with suppress(Unavailable):
        rivals = [make_callee(draft, signature) for _ in range(2)]
        draft.functions += rivals
        indirect.add_targets(draft, rivals)


def make_program(random: Random, device: bool, features: Features) -> s.Program:
    draft = Draft(random, device, choose_reals(random), features)
    if Feature.MIXED_POINTERS in features:
        draft.globals += [statics.real_table(draft, kind) for kind in draft.reals]
    if Feature.INDIRECT_CALLS in features and draft.chance(0.7):
        indirect.add_maths(draft)
    if Feature.UNIONS in features:
        tagged, view = unions.make_tagged(draft), unions.make_view(draft)
        choices: list[list[Struct]] = [[tagged], [view], [tagged, view]]
        draft.structs += random.choices(choices, (3, 1, 1))[0]
    for _ in range(random.choice((0, 0, 0, 1, 1, 1, 2))):
        draft.structs.append(make_struct(draft))
    if Feature.GLOBALS in features:
        draft.globals += statics.make_variables(draft)
    if Feature.INDIRECT_CALLS in features and (not draft.targets or draft.chance(0.4)):
        add_rivals(draft)
    if not device and draft.chance(0.1):
        draft.functions.append(make_allocator(draft))
    for _ in range(random.choice((0, 1, 1, 2))):
        with suppress(Unavailable):
            draft.functions.append(make_callee(draft))
    functions = (*draft.functions, make_entry(draft))
    launch = make_launch(draft) if device else s.Launch()
    setup = statics.make_setup(draft)
    return s.Program(functions, tuple(draft.structs), draft.reals, launch, draft.chance(0.5), setup)
