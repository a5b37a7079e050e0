"""Global variables, and the setup that gives them the same state before every request."""

from collections.abc import Iterable

from ..language import syntax as s
from ..language.ctype import INT, Array, Pointer, Type
from ..language.entry import SPAN
from . import expressions as e
from . import objects
from .scope import CALLER, Draft, Root, Scope

FILE_SCOPES = (s.Home.STATIC, s.Home.EXTERNAL)


def variable(draft: Draft, kind: Type, assignable: bool = True) -> Root:
    home = draft.random.choice(list(s.Home))
    return Root(s.Global(kind, draft.name("G"), home), CALLER, assignable)


def table(draft: Draft, elements: Iterable[s.Expr], const: bool = True) -> Root:
    """An array that has an initialiser, and that nothing writes."""
    initial = tuple(elements)
    kind, home = Array(initial[0].type, len(initial)), draft.random.choice(FILE_SCOPES)
    var = s.Global(kind, draft.name("G"), home, const, initial)
    return Root(var, CALLER, assignable=False, writable=False, constant=True)


def real_table(draft: Draft, kind: Type) -> Root:
    length = draft.random.randint(SPAN, SPAN + 2)
    values = [round(draft.random.uniform(-1.2, 1.2), 3) for _ in range(length)]
    return table(draft, (s.Const(kind, value) for value in values))


def make_variables(draft: Draft) -> list[Root]:
    """The first is an array or a pointer to scratch memory, for later pointers to start at."""
    first = variable(draft, Array(draft.reals[0], SPAN))
    if draft.chance(0.4):
        first = variable(draft, draft.span(), assignable=False)
    menu: list[Type] = [draft.real_type(), draft.real_type(), Array(draft.real_type(), SPAN), INT]
    menu += [draft.span(), draft.span(const=True)]
    for struct in draft.structs:
        menu += [struct, struct, Array(struct, 2)]
    kinds = draft.random.sample(menu, draft.random.randint(1, 3))
    return [first, *(variable(draft, kind) for kind in kinds)]


def is_scratch(root: Root) -> bool:
    return isinstance(root.var.type, Pointer) and not root.assignable


def visit(scope: Scope, root: Root, action: objects.Visit) -> s.Block:
    if is_scratch(root):
        return objects.each_element(scope, root.var, e.number(SPAN), action)
    return action(scope, root.var)


def fold(scope: Scope) -> s.Block:
    written = (root for root in scope.draft.globals if root.writable)
    return tuple(statement for root in written for statement in visit(scope, root, objects.fold))


def make_setup(draft: Draft) -> s.Block:
    """Fills every global that a request may write, from tables that no pointer can lead to."""
    written = [root for root in draft.globals if root.writable]
    if not written:
        return ()
    integers = table(draft, map(e.number, draft.random.sample(range(SPAN), SPAN)))
    roots = [Root(r.var, addressable=False) for r in (integers, real_table(draft, draft.reals[0]))]
    roots += [root for root in draft.globals if not root.writable]
    scope = Scope(draft, tuple(roots), draft.variable(draft.reals[0], "total"))
    body: s.Block = ()
    for root in written:
        if is_scratch(root):
            body += (s.Assign(root.var, s.Allocate(root.var.type, "malloc", e.number(SPAN))),)
        body += visit(scope, root, objects.fill)
        scope = scope.with_roots(root)
    return body
