"""Keeps a variable's first dtype from becoming its type for good.

mypy declares a variable by its first value, so `x = torch.arange(3); x = x.float()` would be an
error. After each binding, the declared type is widened to the unknown tensor and the exact type
becomes a narrowing, which mypy carries through branches and loops.
"""

from __future__ import annotations

from mypy.nodes import (
    CallExpr,
    Expression,
    FuncDef,
    MemberExpr,
    NameExpr,
    RefExpr,
    Var,
)
from mypy.types import (
    AnyType,
    CallableType,
    Instance,
    PartialType,
    TupleType,
    Type,
    TypeVarType,
    get_proper_type,
    is_named_instance,
)

from typedtorch.dtypes import FLOATS
from typedtorch.mypy_plugin import buffer_values, containers
from typedtorch.mypy_plugin.bindings import Binding
from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.open_values import declaration_of, is_open
from typedtorch.mypy_plugin.scope import Scope
from typedtorch.mypy_plugin.syntax import variable_of
from typedtorch.mypy_plugin.tensor_types import (
    ANY,
    DATA_LOADER,
    DTYPE,
    MODULE,
    PARAMETER,
    dtypes_of,
    erase,
    forget,
    is_mutable,
    rank_of,
    rewrite_tensors,
    says_something,
    unknown,
)


def settle(scope: Scope, binding: Binding, checker: Checker) -> None:
    if checker.is_provisional:
        return
    target = binding.target
    variable = variable_of(target)
    if isinstance(target, MemberExpr) or binding.place.is_class_body:
        _settle_attribute(scope, binding, checker)
    elif isinstance(target, NameExpr) and variable and _has_type(variable):
        _settle_variable(scope, binding, target, variable, checker)


def fill(scope: Scope, binding: Binding, content: Expression, checker: Checker) -> None:
    """Widens a container that got its type from the first thing put into it."""
    variable = declaration_of(binding.target)
    if variable and variable.is_inferred and variable.type and _has_type(variable):
        is_open_value = is_open(scope, checker, content)
        widen = _opened if is_open_value else erase
        variable.type = widen(variable.type)
        if (narrowed := checker.narrowed_type(binding.target)) and is_mutable(narrowed):
            checker.narrow(binding.target, widen(narrowed))
        if is_open_value:
            scope.open_variables.add(variable)


def _has_type(variable: Var) -> bool:
    return variable.type is not None and not isinstance(variable.type, PartialType)


def _settle_attribute(scope: Scope, binding: Binding, checker: Checker) -> None:
    """Any call may replace an attribute, or convert it with its module."""
    target = binding.target
    assert isinstance(target, (NameExpr, MemberExpr))
    variable = declaration_of(target)
    declared = variable.type if variable and _has_type(variable) else None
    if variable and declared and variable.is_inferred and not variable.is_final:
        is_replaced = len(scope.module.bindings.of_attribute.get(target.name, [])) > 1
        if containers.holds_one_class(declared):
            if is_replaced or target.name in scope.module.usage.restructured_attributes:
                variable.type = containers.of_any_modules(declared)
        elif _is_loader(declared):
            variable.type = _of_any_batches(declared) if is_replaced else declared
        elif target.is_inferred_def and is_replaced and is_open(scope, checker, binding.source):
            variable.type = _opened(declared)
        elif says_something(declared):
            variable.type = erase(declared)
            if not is_replaced and binding.value and is_named_instance(declared, PARAMETER):
                fullname = f"{variable.info.fullname}.{variable.name}"
                buffer_values.remember(scope, checker, fullname, binding.value)
    narrowed = checker.narrowed_type(target)
    if narrowed and containers.holds_one_class(narrowed):
        checker.narrow(target, containers.of_any_modules(narrowed))
    elif narrowed and says_something(narrowed):
        checker.narrow(target, erase(narrowed))


def _is_loader(typ: Type) -> bool:
    return is_named_instance(typ, DATA_LOADER)


def _of_any_batches(loader: Type) -> Type:
    loader = get_proper_type(loader)
    assert isinstance(loader, Instance)
    return loader.copy_modified(args=[loader.args[0], ANY])


def _settle_variable(
    scope: Scope, binding: Binding, name: NameExpr, variable: Var, checker: Checker
) -> None:
    declared = variable.type
    assert declared is not None
    is_first = name.is_inferred_def or binding.statement is None
    if isinstance(declared, AnyType) and not checker.narrowed_type(name):
        return
    current = declared if is_first else checker.narrowed_type(name) or declared
    is_open_value = scope.is_reassignable(variable) and is_open(scope, checker, binding.source)
    if is_open_value:
        scope.open_variables.add(variable)
    elif current is declared and _is_simple(declared):
        return

    owner = scope.owner_of(variable)
    is_rebound = len(owner.bindings.of_variable[variable]) > 1 or (
        not is_first and variable.is_inferred
    )
    if containers.holds_one_class(current):
        if variable.is_inferred and (is_rebound or owner.usage.appended(variable) != []):
            variable.type = containers.of_any_modules(declared)
            checker.narrow(name, containers.of_any_modules(current))
        return
    if is_first and is_rebound and (module := containers.widened_item(checker, binding, declared)):
        variable.type = module
        checker.narrow(name, declared)
        return
    if not (is_open_value or says_something(current) or says_something(declared)):
        return

    is_doubted = variable in owner.doubted_variables
    if not variable.is_inferred and not is_doubted and not (variable.is_argument and is_rebound):
        if not is_first and owner.is_volatile(variable):
            checker.narrow(name, erase(current))
        return

    kept = current
    if variable.is_inferred and not _is_declared_by_user(binding.value) and not _is_loader(current):
        kept = _lasting(owner, variable, current)
    if owner.is_volatile(variable):
        kept = erase(kept)
    if binding.place.loop_line and is_rebound:
        kept = _steady(scope, binding, binding.place.loop_line, kept)

    # Another module may assign to a global dtype, as with `config.DTYPE = torch.float16`.
    is_setting = owner is scope.module and is_named_instance(kept, DTYPE) and not variable.is_final
    if is_open_value and is_mutable(current) and owner.usage.appended(variable) != []:
        variable.type, kept = _opened(declared), _opened(current)
    elif is_rebound or is_doubted or is_setting or (owner is scope.module and is_mutable(kept)):
        variable.type = erase(declared)
    else:
        variable.type = kept
        if not checker.narrowed_type(name):
            return
    checker.narrow(name, kept)


def _is_simple(typ: Type) -> bool:
    """Such as `int`, which most variables are."""
    proper = get_proper_type(typ)
    return isinstance(proper, Instance) and not proper.args and not proper.type.has_base(MODULE)


def _opened(typ: Type) -> Type:
    """What mypy would have inferred from a value of unknown type."""
    proper = get_proper_type(typ)
    if isinstance(proper, Instance) and is_mutable(proper):
        return proper.copy_modified(args=[*proper.args[:-1], ANY])
    return ANY


def _is_declared_by_user(value: Expression | None) -> bool:
    """Whether the value's type is a signature's return type as written."""
    if not isinstance(value, CallExpr) or not isinstance(value.callee, RefExpr):
        return False
    function = value.callee.node
    if not isinstance(function, FuncDef) or function.fullname.startswith("torch."):
        return False
    return isinstance(function.type, CallableType) and not function.type.variables


def _lasting(owner: Scope, variable: Var, current: Type) -> Type:
    """The part of an inferred type that stays true for as long as the variable has this value."""

    def rewrite(tensor: Instance, in_mutable: bool) -> Instance:
        if in_mutable and not _is_left_alone(owner, variable, current):
            return unknown(tensor)
        dtype, *shape = (get_proper_type(arg) for arg in tensor.args)
        dtypes = dtypes_of(dtype)
        # mypy joins the items of `{"ids": ints, "x": floats}` to a type that fits neither's use.
        is_join = isinstance(dtype, Instance) and (not dtypes or (in_mutable and len(dtypes) > 1))
        is_converted = (
            tensor.type.fullname == PARAMETER
            and bool(dtypes and dtypes <= FLOATS)
            and owner.usage.is_handed_on(variable)
        )
        shapes = [s if isinstance(s, TypeVarType) or rank_of(s) is not None else ANY for s in shape]
        return tensor.copy_modified(args=[ANY if is_join or is_converted else dtype, *shapes])

    return rewrite_tensors(current, rewrite)


def _is_left_alone(owner: Scope, variable: Var, typ: Type) -> bool:
    proper = get_proper_type(typ)
    parts = proper.items if isinstance(proper, TupleType) else getattr(proper, "args", ())
    is_flat = all(rewrite_tensors(part, _unless_mutable) == _normal(part) for part in parts)
    return is_flat and owner.usage.appended(variable) == []


def _unless_mutable(tensor: Instance, in_mutable: bool) -> Instance:
    return unknown(tensor) if in_mutable else tensor


def _normal(typ: Type) -> Type:
    return rewrite_tensors(typ, lambda tensor, _: tensor)


def _steady(scope: Scope, binding: Binding, loop: int, typ: Type) -> Type:
    """mypy follows a loop for four rounds at most, so what keeps changing is unknown."""
    rounds = scope.rounds[binding]
    rounds.append(typ)
    if len(rounds) > 2 and typ != rounds[-2]:
        scope.unsteady_loops.add(loop)
    if len(rounds) > 3 and loop in scope.unsteady_loops:
        return erase(typ)
    first, latest = (forget(each, dtype=True, rank=False) for each in (rounds[0], typ))
    return typ if first == latest else forget(typ, dtype=False, rank=True)
