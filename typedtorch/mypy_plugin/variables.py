"""Keeps mypy from holding a variable to the dtype, or to the open type, of its first value.

A type is open if torch's own is `Any`, as for `model(x)`. Code may rely on that, as in
`total = 0; total += loss(a, b)`, so knowing the true type must not make it an error.
"""

from functools import partial
from typing import Final

from mypy import nodes
from mypy.nodes import LDEF, CallExpr, Expression, MemberExpr, NameExpr, RefExpr, TupleExpr, Var
from mypy.types import AnyType, Instance, PartialType, TupleType, Type, UnionType, get_proper_type

from typedtorch.mypy_plugin.internals import Checker, get_subexpressions, is_subtype
from typedtorch.mypy_plugin.statements import (
    UNPACKING,
    How,
    Statements,
    is_definition,
    key_of,
    name_of,
    parts_of,
)
from typedtorch.mypy_plugin.tensor_types import (
    ANY,
    CONTAINERS,
    DTYPE,
    MODULE,
    NDARRAY,
    TENSOR,
    erase,
    has_tensor,
    holds_one_class,
    is_any,
    is_instance,
)

_OPEN_METHODS: Final = {
    **dict.fromkeys(("item", "tolist", "numpy", "norm", "split", "unflatten", "unique"), TENSOR),
    **dict.fromkeys(("unique_consecutive", "stft", "istft", "cfloat", "cdouble"), TENSOR),
    "expand": "torch.distributions.distribution.Distribution",
}
_OPEN_MODULES: Final = ("torch.functional.", "torch.linalg.", "torch.fft.", "torch.special.")
_LITERALS: Final = (nodes.IntExpr, nodes.FloatExpr, nodes.StrExpr, nodes.LambdaExpr)
_NUMBERS: Final = ("builtins.int", "builtins.float")
_MUTABLE: Final = ("typing.MutableSequence", "typing.MutableMapping", "typing.MutableSet")


def variable_of(target: Expression) -> Var | None:
    node = getattr(target, "def_var", None) or getattr(target, "node", None)
    return node if isinstance(node, Var) else None


def is_annotated(variable: Var | None) -> bool:
    """A parameter does not count, since its annotation is about the argument."""
    return bool(variable and not variable.is_inferred and not variable.is_argument)


class Variables:
    def __init__(self, checker: Checker, statements: Statements) -> None:
        self._checker = checker
        self._may_change = statements.may_change
        self._first_sources: dict[Var | None, Expression] = {}
        # For each variable, the first value that mypy refused. Later ones are let pass.
        self._refused: dict[Var | None, Expression] = {}
        self._is_open = partial(is_open, checker)
        # The variables that start as `[]` or the like, and get their type as they are first grown.
        self._empty: set[object] = set()
        for assignment in statements.assignments:
            self._watch(*assignment)

    def _watch(self, target: Expression, source: Expression, how: How) -> None:
        rewrite = self._checker.rewrite
        for part in parts_of(target) if how not in ("+=", "declared") else ():
            if variable := variable_of(part):
                self._checker.sources[variable].append(source)
                if is_definition(part):
                    self._first_sources[variable] = source
        if how == "=" and isinstance(target, RefExpr):
            self._watch_binding(target, source)
        elif how == "in" or (how == "=" and isinstance(target, UNPACKING)):
            rewrite(source, partial(self._unpacked, target, source))
        elif how == "+=":
            if all(map(_needs_no_context, source.items if type(source) is TupleExpr else [source])):
                rewrite(source, partial(self._operand, target, source))
        elif how in ("grow", "merge"):
            if key_of(target) in self._empty:
                self._empty.remove(key_of(target))
                rewrite(source, partial(self._first_item, source, how))
            elif variable_of(target) in self._first_sources and _needs_no_context(source):
                expected = (lambda: _as_context(self._item_type(target))) if how == "grow" else None
                rewrite(source, partial(self._later_item, target, source), expected)

    def _watch_binding(self, target: RefExpr, source: Expression) -> None:
        variable = variable_of(target)
        if isinstance(target, MemberExpr) and isinstance(target.expr, nodes.IndexExpr):
            self._checker.rewrite(target.expr, partial(self._patched_item, target.expr.base))
        if variable and target.is_inferred_def:
            if _is_empty(source):
                self._empty.add(key_of(target))
            is_settled = not self._may_change(target) and _is_settled(target, source)
            if not (is_settled or isinstance(source, _LITERALS) or variable.is_final):
                inherited = partial(self._checker.inherited_type, variable, source)
                self._checker.rewrite(source, partial(self._first_value, target, source), inherited)
        elif key_of(target) in self._empty and _is_empty(source):
            pass  # It still has no type, and mypy knows best what to expect.
        elif not (isinstance(target, NameExpr) and is_annotated(variable)):
            expected = partial(self._expected, target, source)
            self._checker.rewrite(source, partial(self._later_value, target, source), expected)

    def _patched_item(self, container: Expression, typ: Type) -> Type:
        """Any attribute of a container's module may be replaced, as in `blocks[0].forward = f`."""
        return ANY if holds_one_class(self._checker.type_of(container)) else typ

    def _is_open_variable(self, variable: Var | None) -> bool:
        return variable in self._first_sources and self._is_open(self._first_sources[variable])

    def _first_value(self, target: Expression, source: Expression, typ: Type) -> Type:
        proper = get_proper_type(typ)
        if isinstance(proper, AnyType):
            return typ
        may_change = self._may_change(target)
        is_shared = isinstance(target, MemberExpr) or (may_change and not _is_local(target))
        is_mutable = is_instance(proper, *_MUTABLE)
        typ = erase(typ) if is_shared or is_mutable else erase(typ, (DTYPE,))
        if not may_change:
            return typ
        typ = erase(typ, CONTAINERS)
        # Any other variable is widened when it gets a value that does not fit.
        is_fixed = is_shared or is_mutable or is_instance(proper, *_NUMBERS)
        if not (is_fixed and self._is_open(source)):
            return typ
        if isinstance(proper := get_proper_type(typ), Instance) and is_mutable and proper.args:
            return proper.copy_modified(args=[*proper.args[:-1], _or_any(proper.args[-1])])
        return _or_any(typ)

    def _first_item(self, source: Expression, how: How, typ: Type) -> Type:
        if is_instance(get_proper_type(typ), *_MUTABLE) or not self._is_open(source):
            return erase(typ)
        return _or_any(erase(typ)) if how == "grow" else ANY

    def _item_type(self, target: Expression) -> Type | None:
        container = get_proper_type(self._declared(target))
        return container.args[-1] if is_instance(container, *_MUTABLE) and container.args else None

    def _later_item(self, target: Expression, source: Expression, typ: Type) -> Type:
        item, container = self._item_type(target), self._declared(target)
        is_unfit = item and container and not (is_subtype(typ, item) or is_subtype(typ, container))
        return ANY if is_unfit and self._is_open(source) else typ

    def _declared(self, target: Expression) -> Type | None:
        variable = variable_of(target)
        declared = variable.type if variable else self._checker.type_of(target)
        return None if type(declared) is PartialType else declared

    def _expected(self, target: Expression, source: Expression) -> Type | None:
        expected = _as_context(self._declared(target))
        is_written_out = expected and not _needs_no_context(source) and not _is_empty(source)
        return None if is_written_out and self._is_open_variable(variable_of(target)) else expected

    def _later_value(self, target: Expression, source: Expression, typ: Type) -> Type:
        if (declared := self._declared(target)) is None:
            return self._first_value(target, source, typ)
        if (plain := erase(declared)) is not declared:
            if isinstance(target, MemberExpr):
                return typ  # The attribute is annotated with a dtype, and keeps it.
            self._redeclare(target, plain)
        if isinstance(target, MemberExpr):
            typ = erase(typ)
        if is_subtype(typ, declared):
            return typ
        if is_subtype(bare := erase(erase(typ), CONTAINERS), declared):
            return bare
        return self._unfit(target, source, typ)

    def _unfit(self, target: Expression, source: Expression, typ: Type) -> Type:
        variable = variable_of(target)
        is_patch = getattr(target, "fullname", "").startswith(_OPEN_MODULES)
        if is_patch or self._is_open_variable(variable) or self._is_open(source):
            # A parameter that is declared as `Any` would never be narrowed again.
            declared = variable.type if variable and variable.is_argument else None
            self._redeclare(target, _or_any(declared) if declared else ANY)
            return ANY
        is_torch = may_be(typ, TENSOR) or (isinstance(typ, Instance) and has_tensor(typ))
        if isinstance(target, NameExpr) and (is_torch or self._is_open(target)):
            self._refused.setdefault(variable, source)
            self._checker.open_from(variable, source)
        if variable in self._refused:
            # mypy refuses the value and keeps the last type, which would draw further errors.
            self._checker.narrow(target, ANY)
        return typ if self._refused.get(variable, source) is source else ANY

    def _unpacked(self, target: Expression, source: Expression, typ: Type) -> Type:
        parts, proper = parts_of(target), get_proper_type(typ)
        is_flat = getattr(target, "items", None) == parts
        is_miscounted = is_flat and isinstance(proper, TupleType) and proper.length() != len(parts)
        for part in parts:
            variable = None if is_definition(part) else variable_of(part)
            if variable and not is_annotated(variable) and (declared := self._declared(part)):
                is_open = self._is_open_variable(variable) or self._is_open(source)
                self._redeclare(part, _or_any(erase(declared)) if is_open else erase(declared))
                if is_open and is_miscounted:
                    self._checker.narrow(part, ANY)  # mypy refuses it, and keeps the last type.
        is_kept = all(_is_local(part) or is_annotated(variable_of(part)) for part in parts)
        return typ if is_kept else erase(typ)

    def _operand(self, target: Expression, source: Expression, typ: Type) -> Type:
        declared = self._checker.type_of(target)
        variable = variable_of(target)
        may_be_array = is_any(typ) or is_instance(get_proper_type(typ), NDARRAY)
        if may_be_array and variable and variable.type:
            self._redeclare(target, erase(variable.type))  # Then `x += a` is `x = x + a`.
        is_unfit = is_instance(declared, *_NUMBERS) and not is_subtype(typ, declared)
        is_lengthened = isinstance(source, TupleExpr) and not isinstance(declared, Instance)
        return self._unfit(target, source, typ) if is_unfit or is_lengthened else typ

    def _redeclare(self, target: Expression, typ: Type) -> None:
        """Only variables that no other module sees, so that the order of checking is no matter."""
        variable = variable_of(target)
        is_top_level = isinstance(target, NameExpr) and not self._checker.functions
        if variable and not is_annotated(variable) and not self._checker.is_provisional:
            is_ours = variable.fullname == f"{self._checker.module.fullname}.{variable.name}"
            if _is_local(target) or (is_top_level and is_ours):
                variable.type = typ


def is_open(checker: Checker, source: Expression) -> bool:
    """Whether the expression has an open value in it, or a variable that was given one."""
    known = checker.open_sources
    if source not in known:
        known[source] = False  # A source of several lines is among those of its own variable.
        known[source] = any(_is_open_part(checker, part) for part in get_subexpressions(source))
    return known[source]


def _is_open_part(checker: Checker, part: Expression) -> bool:
    if type(part) is CallExpr:
        return _is_open_call(checker, part)
    if isinstance(part, RefExpr) and holds_one_class(checker.type_of(part)):
        return True
    sources = checker.sources.get(variable_of(part), ()) if type(part) is NameExpr else ()
    return any(is_open(checker, each) for each in sources if each.line < part.line)


def _is_open_call(checker: Checker, call: CallExpr) -> bool:
    callee = call.callee
    if isinstance(callee, RefExpr) and callee.fullname.startswith(_OPEN_MODULES):
        return True
    if may_be(checker.type_of(callee), MODULE):
        return True
    owner = _OPEN_METHODS.get(callee.name) if isinstance(callee, MemberExpr) else None
    return bool(owner and may_be(checker.type_of(getattr(callee, "expr", callee)), owner))


def may_be(typ: Type | None, base: str) -> bool:
    members = typ.items if isinstance(typ, UnionType) else [typ]
    return any(is_instance(get_proper_type(member), base) for member in members)


def _is_local(target: Expression) -> bool:
    return isinstance(target, NameExpr) and target.kind == LDEF


def _is_settled(target: Expression, source: Expression) -> bool:
    """Whether a variable that gets no other value may keep all of this one's type."""
    made = getattr(source.callee, "node", None) if isinstance(source, CallExpr) else None
    if isinstance(made, nodes.TypeInfo):
        return not made.type_vars
    return _is_local(target) and not isinstance(source, RefExpr) and _needs_no_context(source)


def _as_context(typ: Type | None) -> Type | None:
    """To expect a generic class, as `Tensor` now is, would settle the `T` of `max(a, b)`."""
    return None if typ is None or is_instance(get_proper_type(typ), TENSOR) else erase(typ)


def _needs_no_context(source: Expression) -> bool:
    """Unlike `[]`, `list(x)` or `[x] * 2`, whose type depends on the one that is expected."""
    if isinstance(source, nodes.OpExpr):
        sides = source.left, source.right
        return all(_needs_no_context(each) or isinstance(each, _LITERALS) for each in sides)
    if isinstance(source, CallExpr):
        is_class = isinstance(getattr(source.callee, "node", None), nodes.TypeInfo)
        return not is_class and not getattr(source.callee, "fullname", "").startswith("builtins.")
    return isinstance(source, (RefExpr, nodes.IndexExpr, nodes.UnaryExpr))


def _is_empty(source: Expression) -> bool:
    if isinstance(source, CallExpr):
        return not source.args or name_of(source.callee) == "defaultdict"
    return isinstance(source, (nodes.ListExpr, nodes.DictExpr)) and not source.items


def _or_any(typ: Type) -> Type:
    proper = get_proper_type(typ)
    if isinstance(proper, TupleType):
        typ = proper.copy_modified(items=list(map(_or_any, proper.items)))
    members = proper.items if isinstance(proper, UnionType) else [typ]
    return typ if any(isinstance(each, AnyType) for each in members) else UnionType([*members, ANY])
