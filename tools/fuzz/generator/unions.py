"""Union types and their statements. They also stand wherever a struct does."""

from ..language import syntax as s
from ..language.ctype import INT, Array, Pointer, Struct, Tagged, Type, Union, View
from ..language.entry import SPAN
from . import actions, objects
from . import expressions as e
from .scope import Draft, Root, Scope


def make_tagged(draft: Draft) -> Tagged:
    """The members vary, since they decide which registers a union is passed in."""
    real = draft.real_type()
    others: list[Type] = [kind for kind in draft.reals if kind is not real]
    others += [INT, draft.span(), draft.span(const=True)]
    kinds = [real, *draft.random.sample(others, draft.random.randint(1, len(others)))]
    draft.random.shuffle(kinds)
    union = Union("", tuple((f"m{i}", kind) for i, kind in enumerate(kinds)))
    fields: list[tuple[str, Type]] = [(Tagged.TAG, INT), (Tagged.UNION, union)]
    draft.random.shuffle(fields)
    return Tagged(draft.name("T"), tuple(fields))


def make_view(draft: Draft) -> View:
    real, length = draft.real_type(), draft.random.randint(2, SPAN)
    named = Struct("", tuple((f"f{i}", real) for i in range(length)))
    members: list[tuple[str, Type]] = [("named", named), ("array", Array(real, length))]
    draft.random.shuffle(members)
    return View(draft.name("V"), tuple(members))


def is_tagged(kind: Type) -> bool:
    return isinstance(kind, Tagged)


def copy(scope: Scope) -> s.Block:
    return actions.copy_struct(scope, (Tagged, View))


def retag(scope: Scope) -> s.Block:
    """Stores a new member, which is likely to be made from the old one."""
    place, root = e.target(scope, is_tagged)
    old = scope.draft.variable(scope.draft.real_type(), "t")
    inside = scope.lasting(root.lifetime).with_roots(*[Root(old, addressable=False)] * 4)
    read = s.Assign(old, objects.content(scope, place, old.type))
    return (read, *objects.fill(inside, place), *objects.fold(scope, old))


def read(scope: Scope) -> s.Block:
    place, _ = e.find(scope, list(scope.roots), is_tagged, writes=False)
    target = e.real_target(scope)
    product = e.binary(objects.content(scope, place, target.type), "*", e.leaf(scope, target.type))
    return (s.Assign(target, e.scaled(scope, product), "+"),)


def update_member(scope: Scope, member: s.Expr) -> s.Block:
    if member.type is INT:
        return (s.Assign(member, e.varying_index(scope, SPAN)),)
    if isinstance(member.type, Pointer):
        if member.type.const:
            return actions.use(scope, member)
        member = s.Index(member.type.element, member, e.index(scope, SPAN))
    return (s.Assign(member, e.scaled(scope, e.real(scope, member.type, 1)), "+"),)


def update(scope: Scope) -> s.Block:
    """A switch on the tag, which changes the member or what it points to."""
    place, _ = e.target(scope, is_tagged)
    tag, members = objects.alternatives(place)
    arms = tuple(s.Arm((*update_member(scope, member), s.Break())) for member in members)
    return (s.Switch(tag, arms),)
