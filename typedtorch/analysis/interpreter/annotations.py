"""Evaluates annotations, makes values from them, and holds values to their promises."""

import ast
from collections.abc import Iterator
from typing import Final, cast

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.findings.words import describe
from typedtorch.analysis.interpreter import classes, expressions, hints, narrowing
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.interpreter.hints import Promise
from typedtorch.analysis.models.arrays import numpy_ops
from typedtorch.analysis.models.registry import library
from typedtorch.analysis.values.atoms import (
    ANY_BOOL,
    ANY_INT,
    ANY_REAL,
    ANY_TEXT,
    DEVICE,
    UNKNOWN,
    Deferred,
    DType,
    Library,
    Number,
    Repeated,
    Site,
    Subscripted,
    Union,
    Unknown,
    Value,
    without_none,
)
from typedtorch.analysis.values.containers import Dict, Entries, List
from typedtorch.analysis.values.joins import join_all
from typedtorch.analysis.values.objects import OPEN, Class, Function, Native
from typedtorch.analysis.values.tensors import FACTS, Array, Tensor
from typedtorch.dtypes import ALL, BOOL, FLOATS, LEGACY_CLASSES, DTypes
from typedtorch.rules.problems import name_dtypes
from typedtorch.rules.sizes import Dim, Shape, are_equal, fresh_symbol, name_shape, name_size
from typedtorch.rules.values import ArrayValue, TensorValue

_PLAIN_HINTS: Final[dict[str, Value]] = {
    "builtins.bool": ANY_BOOL,
    "builtins.int": ANY_INT,
    "builtins.float": ANY_REAL,
    "builtins.str": ANY_TEXT,
    "torch.device": DEVICE,
    "torch.dtype": DType(None),
}
# Released code calls any float a FloatTensor, and a mask a ByteTensor.
_TENSOR_HINTS: Final[dict[str, DTypes | None]] = {
    "torch.Tensor": None,
    **{f"torch.{name}": frozenset({dtype}) for name, dtype in LEGACY_CLASSES.items()},
    "torch.FloatTensor": FLOATS,
    "torch.ByteTensor": BOOL | {"uint8"},
}
_HOLDERS: Final = ("dict", "mapping", "sequence", "iterable", "callable")
_RESULT: Final = "return"


def evaluate_annotation(frame: Frame, node: ast.expr) -> Value:
    known = frame.run.log.annotations
    if node not in known:
        outer = frame.node
        known[node] = _evaluate(frame, node)
        frame.node = outer
    return known[node]


def _evaluate(frame: Frame, node: ast.expr) -> Value:
    match node:
        case ast.Constant(str(text)):
            try:
                return _evaluate(frame, ast.parse(text.strip(), mode="eval").body)
            except (SyntaxError, ValueError):
                return UNKNOWN
        case ast.BinOp(left, ast.BitOr(), right):
            members = _evaluate(frame, left), _evaluate(frame, right)
            return Subscripted(library("typing.Union"), members)
        case ast.Name() if isinstance(narrowing.peek(frame, node), Deferred):
            # A class of another module says too little to be worth reading that module.
            is_worth = frame.run.ambience.may_promise or frame.run.importer.follows_all
            return expressions.evaluate(frame, node) if is_worth else UNKNOWN
        case ast.Name() | ast.Attribute() | ast.Subscript() | ast.Constant():
            return expressions.evaluate(frame, node)
    return UNKNOWN


def hint_in(frame: Frame, definition: Function | Class, node: ast.expr | None) -> Value:
    """Evaluates an annotation of a function or class, in the scope that holds it."""
    if node is None:
        return UNKNOWN
    return evaluate_annotation(Frame(frame.run, definition.code, definition.scope, frame), node)


def parameters_of(function: Function) -> list[ast.arg]:
    signature = function.node.args
    return signature.posonlyargs + signature.args + signature.kwonlyargs


def promises_of(frame: Frame, function: Function) -> dict[str, Value]:
    """The annotations that hold a promise, by parameter or under "return"."""
    known = frame.run.log.promises
    if function.node not in known:
        nodes = {each.arg: each.annotation for each in parameters_of(function)}
        nodes[_RESULT] = getattr(function.node, "returns", None)
        found = ((name, hint_in(frame, function, node)) for name, node in nodes.items() if node)
        known[function.node] = {name: hint for name, hint in found if hints.holds_promise(hint)}
    return known[function.node]


def value_of(frame: Frame, hint: Value, site: Site, axes: dict[str, Dim]) -> Value:
    """Any value that the annotation admits. Axis names that are not in `axes` are added."""
    return join_all(frame.heap, (_value_of(frame, h, site, axes) for h in hints.alternatives(hint)))


def _value_of(frame: Frame, hint: Value, site: Site, axes: dict[str, Dim]) -> Value:
    heap = frame.heap
    if promise := hints.promise_of(hint):
        return Tensor(heap, TensorValue(promise.dtypes, _shape_of(promise, axes)), site, site)
    match hint:
        case None:
            return None
        case Library(name=name) if (plain := name.replace(".cuda.", ".")) in _TENSOR_HINTS:
            return Tensor(heap, TensorValue(_TENSOR_HINTS[plain]), site, site)
        case Library(name=name) if name in _PLAIN_HINTS:
            return _PLAIN_HINTS[name]
        case Class() if not hint.has_unknown_base or hint.is_module:
            if not any(type(base) is Library for base in hint.order) or hint.is_module:
                instance = classes.allocate(frame, hint)
                instance.slots.clear()
                instance.slots[OPEN] = True
                return instance
        case Subscripted(base=base, arguments=arguments) if arguments:
            kind = base.name.rpartition(".")[2].lower()
            if kind == "ndarray" and (dtypes := numpy_ops.dtypes_in(arguments[-1])):
                return Array(ArrayValue(dtypes), site)
            if kind in _HOLDERS and hints.holds_promise(arguments[-1]):
                return _holder(frame, kind, arguments[-1], site)
            if kind == "tuple" and len(arguments) > 1 and arguments[1] is not ...:
                return tuple(value_of(frame, each, site, axes) for each in arguments)
            if kind in ("tuple", "list"):
                items = Repeated(value_of(frame, arguments[0], site, dict(axes)))
                return items if kind == "tuple" else List(heap, items)
    return Unknown(site)


def _holder(frame: Frame, kind: str, hint: Value, site: Site) -> Value:
    """A mapping, an iterable or a callable that promises what it gives."""

    def run(frame: Frame, arguments: Arguments) -> Value:
        frame.call_unknown(arguments)
        return value_of(frame, hint, frame.site, {})

    if kind == "callable":
        return Native(run)
    item = value_of(frame, hint, site, {})
    if kind in ("dict", "mapping"):
        return Dict(frame.heap, Entries({}, rest=item))
    return Union((List(frame.heap, Repeated(item)), Repeated(item)))


def _shape_of(promise: Promise, names: dict[str, Dim]) -> Shape:
    for axis in promise.axes:
        if isinstance(axis, str) and axis.isidentifier() and names.get(axis) is None:
            names[axis] = fresh_symbol(axis)
    is_open = "..." in promise.axes
    last = promise.axes[promise.axes.index("...") + 1 :] if is_open else promise.axes
    sizes = tuple(hints.size_of_axis(axis, names) for axis in last)
    return (..., *sizes) if is_open else sizes


def unknown_parameter(frame: Frame, function: Function, parameter: ast.arg) -> Value:
    """What any caller may pass. The default shows when a hint is not to be trusted."""
    site, name = Site(function.code.file, parameter), parameter.arg
    if parameter.annotation is None:
        return DEVICE if name == "device" else Unknown(site)
    frame.axes = frame.axes or {}
    hint = hint_in(frame, function, parameter.annotation)
    value = value_of(frame, hint, site, frame.axes)
    if value is ANY_INT and name == "dtype":
        return Unknown(site)  # That is how TorchScript spells the type of a dtype.
    # A function that looks at the dtype expects more than the one that `LongTensor` names.
    tensor = without_none(value)
    is_legacy = type(tensor) is Tensor and tensor.facts.dtypes and not hints.holds_promise(hint)
    if is_legacy and f"{name}.dtype ==" in function.code.text_of_code(function.node):
        cast(Tensor, tensor).slots[FACTS] = TensorValue()
    default = function.defaults.get(name, value)
    if value is ANY_INT and type(default) in (int, Number):
        return Number(ANY_INT.kinds, fresh_symbol(name))
    return join_all(frame.heap, (value, default)) if type(default) is not Tensor else value


def declared_attribute(frame: Frame, cls: Class | Library, name: str) -> Value:
    for base in cls.order if isinstance(cls, Class) else ():
        if isinstance(base, Class) and name in base.annotated:
            node = base.annotated[name]
            if hints.holds_promise(hint := hint_in(frame, base, node)):
                return value_of(frame, hint, Site(base.code.file, node), {})
    return DEVICE if name == "device" else Unknown(frame.site)


def declared_result(
    frame: Frame, function: Function, axes: dict[str, Dim] | None, unknown: Value
) -> Value:
    """The result of a call that is not followed."""
    hint = promises_of(frame, function).get(_RESULT)
    return unknown if hint is None else value_of(frame, hint, frame.site, axes or {})


def check_arguments(
    frame: Frame, function: Function, variables: dict[str, Value]
) -> dict[str, Dim] | None:
    """Holds the arguments to their promises. Gives the sizes that the axis names stand for."""
    promises = promises_of(frame, function)
    if not promises:
        return None
    axes: dict[str, Dim] = {}
    for name, hint in promises.items():
        if name != _RESULT:
            claim = f"`{function.name}` needs `{name}` to"
            variables[name] = conform(frame, variables[name], hint, axes, "arg-type", claim)
    return axes


def check_result(frame: Frame, function: Function, value: Value) -> Value:
    hint = promises_of(frame, function).get(_RESULT)
    if hint is None or frame.on_yield is not None:
        return value
    claim = f"`{function.name}` promises its result to"
    return conform(frame, value, hint, dict(frame.axes or {}), "return-value", claim)


def check_variable(frame: Frame, target: ast.expr, hint: Value, value: Value) -> Value:
    if not hints.holds_promise(hint):
        return value
    claim = f"`{ast.unparse(target)}` is declared to"
    return conform(frame, value, hint, dict(frame.axes or {}), "assignment", claim)


def assume(frame: Frame, value: Value, hint: Value) -> Value:
    """The result of `expect` or `cast`, which is of the type that is asked for."""
    if not hints.holds_promise(hint):
        return value
    run = frame.run
    failures = run.failures
    run.catchers += 1
    result = conform(frame, value, hint, {}, "assignment", "")
    run.catchers -= 1
    run.failures = failures
    return result


def conform(
    frame: Frame, value: Value, hint: Value, axes: dict[str, Dim], code: str, claim: str
) -> Value:
    """The value with what the annotation adds. `claim` starts the message about a conflict."""
    if type(value) is Unknown:
        return value_of(frame, hint, frame.site, axes)
    options = [option for option in hints.alternatives(hint) if option is not None]
    promises = [promise for option in options if (promise := hints.promise_of(option))]
    tensor = without_none(value)
    if type(tensor) is Tensor and len(promises) == len(options) > 0:
        names = axes if len(promises) == 1 else dict(axes)
        conflicts = [_conflict(frame, tensor.facts, promise, names) for promise in promises]
        if all(conflicts):
            message = f"{claim} {conflicts[0]}, but it is {describe(tensor.facts)}"
            is_dtype = str(conflicts[0]).startswith("be ")
            reporting.report(frame, code, message, [tensor], is_about_dtype=is_dtype)
            return value_of(frame, hint, frame.site, axes)
        return _refined(frame, tensor, promises[0], axes) if tensor is value else value
    if len(options) == 1 and type(options[0]) is Subscripted and options[0].arguments:
        return _conform_items(frame, value, options[0].arguments, axes, code, claim)
    return value


def _conform_items(
    frame: Frame, value: Value, wanted: tuple[Value, ...], axes: dict[str, Dim], *words: str
) -> Value:
    if type(value) is tuple and len(value) == len(wanted) and wanted[-1] is not ...:
        pairs = zip(value, wanted, strict=True)
        return tuple(conform(frame, item, hint, axes, *words) for item, hint in pairs)
    items = value.items if type(value) is List else value
    if isinstance(items, tuple | Repeated) and (len(wanted) == 1 or wanted[-1] is ...):
        for item in items if isinstance(items, tuple) else (items.element,):
            conform(frame, item, wanted[0], dict(axes), *words)
    return value


def _conflict(frame: Frame, facts: TensorValue, promise: Promise, names: dict[str, Dim]) -> str:
    """What the promise asks that the tensor cannot give; empty if there is no such thing."""
    wanted = frame.run.type_variables.get(promise.variable or "") if not frame.depth else None
    wanted = wanted or promise.dtypes
    if facts.dtypes and wanted and facts.dtypes.isdisjoint(wanted):
        return f"be {name_dtypes(wanted)}"
    axes, least = promise.axes, len(facts.shape) - (facts.rank is None)
    if "..." not in axes and (least > len(axes) or facts.rank not in (None, len(axes))):
        return f"have rank {len(axes)}"
    if "..." in axes and facts.rank is not None and facts.rank < len(axes) - 1:
        return f"have rank {len(axes) - 1} or more"
    # Inside the function, the sizes that two names stand for are taken to differ.
    distinct = set((frame.axes or {}).values()) - {None} if not frame.depth else set()
    for axis, size in _aligned(axes, facts):
        if isinstance(axis, str) and axis[0] == "#" and type(size) is int and size != 1:
            axis = axis[1:]
        if isinstance(axis, str) and axis.isidentifier() and names.get(axis) is None:
            names[axis] = size
        expected = hints.size_of_axis(axis, names)
        is_other_name = expected != size and {expected, size} <= distinct
        if are_equal(expected, size) is False or (is_other_name and names is not frame.axes):
            spelled = " ".join("_" if each is None else str(each) for each in axes)
            is_plain = str(axis) == name_size(expected)
            return f'have shape "{spelled}"' + ("" if is_plain else f" with {axis} = {expected}")
    return _variadic_conflict(facts, promise, names)


def _variadic_conflict(facts: TensorValue, promise: Promise, names: dict[str, Dim]) -> str:
    """`names` holds the number of the axes under their name, and each size under a numbered one."""
    name, axes = promise.variadic, promise.axes
    if name is None or facts.rank is None or "..." not in axes:
        return ""
    count, start = facts.rank - len(axes) + 1, axes.index("...")
    if names.setdefault(name, count) != count:
        return f"have {names[name]} axes for `{name}`"
    sizes = [size for size in facts.shape[start : start + count] if size is not ...]
    bound = tuple(names.setdefault(f"{name} {at}", size) for at, size in enumerate(sizes))
    is_other = False in map(are_equal, bound, sizes)
    return f"have the sizes {name_shape(bound)} for `{name}`" if is_other else ""


def _aligned(axes: tuple[hints.Axis, ...], facts: TensorValue) -> Iterator[tuple[hints.Axis, Dim]]:
    sizes = [size for size in facts.shape if size is not ...]
    gap = axes.index("...") if "..." in axes else -1
    if gap > 0 and facts.rank is not None:
        yield from zip(axes[:gap], sizes, strict=False)
    yield from reversed(list(zip(axes[gap + 1 :][::-1], sizes[::-1], strict=False)))


def _refined(frame: Frame, tensor: Tensor, promise: Promise, names: dict[str, Dim]) -> Tensor:
    facts, promised = tensor.facts, _shape_of(promise, names)
    dtypes = (facts.dtypes or ALL) & (promise.dtypes or ALL)
    longer, other = (facts.shape, promised) if facts.rank is not None else (promised, facts.shape)
    sizes = list(longer)
    for at in range(1, min(len(longer), len(other)) + 1):
        if sizes[-at] is None and other[-at] is not ...:
            sizes[-at] = other[-at]
    known = TensorValue(None if dtypes == ALL else dtypes or facts.dtypes, tuple(sizes))
    if known == facts:
        return tensor
    site = tensor.dtype_site if facts.dtypes else frame.site
    refined = Tensor(frame.heap, known, site, tensor.shape_site)
    refined.aliases, refined.is_parameter = (tensor,), tensor.is_parameter
    return refined
