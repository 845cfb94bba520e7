"""`nn.Module`: calls and hooks, conversions, and the walks over its tree."""

from functools import partial
from typing import Final

from typedtorch.analysis.interpreter import attributes, calls, conditions, loops
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.branches import Doubt, choose
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import non_tensors, torch_gradients
from typedtorch.analysis.models.hierarchy import MODULE
from typedtorch.analysis.models.python import lists
from typedtorch.analysis.models.pytorch import torch_devices, torch_layers
from typedtorch.analysis.models.registry import library, model, passes_on, raw_model, returns
from typedtorch.analysis.values.atoms import (
    ANY_TEXT,
    DEVICE,
    NOTHING,
    UNKNOWN,
    Device,
    DType,
    Items,
    Library,
    Repeated,
    Unknown,
    Value,
    is_text,
    kinds_of,
    members_of,
)
from typedtorch.analysis.values.containers import ITERATOR, Dict, Entries, List, Namespace
from typedtorch.analysis.values.escape import (
    BUFFER,
    ESCAPED,
    children_of,
    held_by,
    own_weights,
)
from typedtorch.analysis.values.joins import join_all
from typedtorch.analysis.values.objects import HELD, OPEN, UNSURE, Instance
from typedtorch.analysis.values.tensors import LOCATION, Tensor
from typedtorch.dtypes import COMPLEX, FLOATS, LEGACY_CLASSES, DTypes
from typedtorch.rules.values import TensorValue

_PRE_HOOKS: Final = "<pre-hooks>"
_HOOKS: Final = "<hooks>"
_GLOBAL_HOOKS: Final = "<hooks of all modules>"
_IS_ACTIVE: Final = "<active>"
_CASTS: Final = {"float": "float32", "double": "float64", "half": "float16", "bfloat16": "bfloat16"}


def is_module(value: Value) -> bool:
    return any(type(each) is Instance and each.is_module for each in members_of(value))


def may_be_module(value: Value) -> bool:
    return type(value) is Unknown or is_module(value)


def before_store(frame: Frame, module: Instance, name: str, value: Value) -> None:
    torch_layers.notice_change(frame, module, name, value)
    if type(held := module.slots.get(HELD)) is Dict and (
        is_module(value) or name in held.entries.known
    ):
        calls.call_with(frame, library("builtins.dict.__setitem__"), held, name, value)
    elif type(held) is List and name.isdecimal() and OPEN not in module.slots:
        # The name of an item of a `ModuleList` is its index.
        lists.set_item(frame, held, slice(int(name), int(name) + 1), (value,))


@raw_model(MODULE, "__init__")
def _initialise(frame: Frame, arguments: Arguments) -> Value:
    """It stands for the constructor of any unknown base too."""
    frame.escape(arguments.rest())
    return None


@raw_model(MODULE, "__call__ _call_impl")
def _call(frame: Frame, arguments: Arguments) -> Value:
    module, given = arguments.get(0), arguments.rest()
    if type(module) is not Instance:
        return frame.call_unknown(arguments)
    frame.run.module_uses.append(module)
    if ESCAPED in module.slots and not frame.run.is_reached and frame.code.adds_hooks:
        # The module may have been given hooks since it was built.
        return frame.unknown()
    if _GLOBAL_HOOKS in frame.run.importer.state.slots:
        return frame.call_unknown(arguments)
    if _PRE_HOOKS in module.slots:
        inputs = _run_hooks(frame, module, _PRE_HOOKS, (), given.positional)
        if inputs is not given.positional:
            given = _as_arguments(frame, inputs, given)
    output = calls.call(frame, attributes.get_attribute(frame, module, "forward"), given)
    frame.run.has_silent_forward |= output is None and frame.run.is_reached
    if _HOOKS in module.slots:
        return _run_hooks(frame, module, _HOOKS, (given.positional,), output)
    return output


def _as_arguments(frame: Frame, inputs: Value, given: Arguments) -> Arguments:
    if isinstance(inputs, tuple | Tensor):
        return given.with_positional(*(inputs if isinstance(inputs, tuple) else (inputs,)))
    return Arguments((), given.keywords, UNKNOWN, given.has_more_keywords)


def _run_hooks(
    frame: Frame, module: Instance, kind: str, before: tuple[Value, ...], value: Value
) -> Value:
    """Each hook may return a replacement for `value`."""

    def run(hook: Value, value: Value) -> Value:
        result = calls.call_with(frame, hook, module, *before, value)
        kept = (value if each is None else each for each in members_of(result))
        return join_all(frame.heap, kept)

    def step(value: Value, handle: Value) -> Value:
        is_active = conditions.truth(frame, attributes.get_attribute(frame, handle, _IS_ACTIVE))
        hook = attributes.get_attribute(frame, handle, HELD)
        if isinstance(is_active, bool):
            return run(hook, value) if is_active else value
        return choose(frame, Doubt.GUESS, partial(run, hook, value), lambda: value)

    handles = module.slots[kind]
    return loops.fold(frame, handles.items, step, value) if type(handles) is List else UNKNOWN


def _register_hook(kind: str, frame: Frame, arguments: Arguments) -> Value:
    module, hook = arguments.get(0), arguments.get(1, "hook")
    handle = Instance(frame.heap, library("torch.utils.hooks.RemovableHandle"), frame.site)
    is_plain = not arguments.is_open and arguments.keywords.keys() <= {"hook"}
    handle.slots.update({HELD: hook if is_plain else UNKNOWN, _IS_ACTIVE: True})
    for each in _with_aliases(module):
        if type(handles := each.slots.get(kind)) is not List:
            frame.heap.write(each, kind, handles := List(frame.heap, ()))
        lists.extend(frame.heap, handles, (handle,) if each is module else Repeated(handle))
    return handle


@raw_model(
    "torch.nn.modules.module", "register_module_forward_hook register_module_forward_pre_hook"
)
def _register_global_hook(frame: Frame, arguments: Arguments) -> Value:
    frame.heap.write(frame.run.importer.state, _GLOBAL_HOOKS, True)
    return frame.call_unknown(arguments)


def _with_aliases(module: Value) -> list[Instance]:
    found = [module] if type(module) is Instance else []
    for each in found:
        found += (alias for alias in each.aliases if alias not in found)
    return found


@model("torch.utils.hooks.RemovableHandle", "remove __exit__", on=Instance)
def _remove_hook(frame: Frame, handle: Instance, *error: Value) -> None:
    attributes.store(frame, handle, _IS_ACTIVE, False)


def tree_of(root: Instance) -> list[tuple[Value, Instance]]:
    """The module and all below it, parents first, with their dotted names."""
    found: dict[Instance, Value] = {}

    def visit(name: Value, module: Instance) -> None:
        if module not in found:
            found[module] = name
            for own_name, child in children_of(module):
                visit(_dotted(name, own_name), child)

    visit("", root)
    return [(name, module) for module, name in found.items()]


def _dotted(prefix: Value, name: Value) -> Value:
    if type(prefix) is not str or not isinstance(name, str | int) or str(name)[:1] == "<":
        return ANY_TEXT
    return f"{prefix}.{name}" if prefix else str(name)


def convert(frame: Frame, root: Instance, dtypes: DTypes | None, takes_all: bool = False) -> None:
    """Unless it `takes_all`, a conversion leaves integers alone."""
    for _, module in tree_of(root):
        if ESCAPED in module.slots:
            frame.heap.write(module, ESCAPED, NOTHING)
        is_custom = calls.overrides(module, "_apply")
        for tensor in own_weights(module):
            old = tensor.facts.dtypes
            if is_custom and old and old <= FLOATS:
                tensor.change(frame.heap, TensorValue(FLOATS, tensor.facts.shape))
            elif takes_all or (old and old <= FLOATS):
                tensor.change(frame.heap, TensorValue(dtypes, tensor.facts.shape))
                tensor.dtype_site = frame.site
            elif old and not old.isdisjoint(FLOATS | COMPLEX):
                tensor.change(frame.heap, TensorValue(None, tensor.facts.shape))


@raw_model(MODULE, "to")
def _to(frame: Frame, arguments: Arguments) -> Value:
    module, first = arguments.get(0), arguments.get(1, "tensor")
    is_device = first is None or type(first) is Device or is_text(first) or kinds_of(first)
    target = arguments.get(2, "dtype") if is_device else first
    if type(module) is Instance and target is not None and type(target) is not bool:
        _convert_to(frame, module, target, takes_all=False)
    return _move("to", frame, arguments)


def _move(method: str, frame: Frame, arguments: Arguments) -> Value:
    """Plain tensors among its attributes stay behind, unless its class sees to them."""
    root = arguments.get(0)
    for _, module in tree_of(root) if type(root) is Instance and frame.run.follows_devices else ():
        weights = own_weights(module)
        for tensor in weights:
            device = torch_devices.destination(method, arguments.rest(), tensor.device)
            if device is not tensor.device:
                # Messages are about machines with a GPU, and no branch undoes the site.
                site = tensor.device_site if frame.run.is_without_gpu else frame.site
                tensor.move(frame.heap, device, site)
        if calls.overrides(module, "_apply") or attributes.has_unknown_base(module.cls):
            for value in module.slots.values():
                if type(value) is Tensor and value not in weights:
                    value.move(frame.heap, DEVICE)
    return root


@model(MODULE, "requires_grad_", on=Instance)
def _set_requires_grad(frame: Frame, root: Instance, requires_grad: Value = True) -> Value:
    for _, module in tree_of(root):
        for tensor in own_weights(module):
            if tensor.is_parameter:
                torch_gradients.set_flag(frame, tensor, requires_grad)
    return root


def _convert_to(frame: Frame, module: Instance, target: Value, takes_all: bool) -> None:
    dtypes = None
    if type(target) is DType or type(target) is Tensor:
        dtypes = target.dtypes if isinstance(target, DType) else target.facts.dtypes
    elif type(target) is Library and (legacy := LEGACY_CLASSES.get(target.name.rpartition(".")[2])):
        dtypes = frozenset({legacy})
    convert(frame, module, dtypes or (None if takes_all else FLOATS), takes_all)


@model(MODULE, "type", on=Instance)
def _type(frame: Frame, module: Instance, dst_type: Value) -> Value:
    _convert_to(frame, module, dst_type, takes_all=True)
    return _move("type", frame, Arguments((module, dst_type)))


def _cast(dtype: str, frame: Frame, arguments: Arguments) -> Value:
    if type(module := arguments.get(0)) is Instance:
        convert(frame, module, frozenset({dtype}))
    return module


@model(MODULE, "train", on=Instance)
def _train(frame: Frame, root: Instance, mode: Value = True) -> Value:
    pending, seen = [root], {root}
    for module in pending:
        if module is not root and calls.overrides(module, "train"):
            calls.call_method(frame, module, "train", mode)
            continue
        if module.slots.get("training") is not mode:
            frame.heap.write(module, "training", mode)
        pending += (child for _, child in children_of(module) if child not in seen)
        seen.update(pending[len(seen) :])
    return root


@model(MODULE, "eval", on=Instance)
def _evaluate(frame: Frame, module: Instance) -> Value:
    calls.call_method(frame, module, "train", False)
    return module


def _is_whole(module: Instance) -> bool:
    """Whether all of its children are known, one by one."""
    return OPEN not in module.slots and not any(
        (type(value) is Unknown and name is not UNKNOWN)
        or (name is UNKNOWN and value is not NOTHING)
        or str(name).startswith(UNSURE)
        for name, value in held_by(module)
    )


def _listing(
    frame: Frame, pairs: list[tuple[Value, Value]], is_named: bool, is_whole: bool
) -> List:
    found: Items = tuple(pairs) if is_named else tuple(value for _, value in pairs)
    if not is_whole:
        # A loop over them may change each one, and no longer through its name.
        frame.escape(value for _, value in pairs)
        found = Repeated((ANY_TEXT, UNKNOWN) if is_named else UNKNOWN)
    return List(frame.heap, found, ITERATOR)


def _list_modules(is_named: bool, frame: Frame, arguments: Arguments) -> Value:
    """Their order is rarely relied on, so the known ones are listed even if there are others."""
    if type(root := arguments.get(0)) is not Instance or len(list(arguments)) > 1:
        return frame.call_unknown(arguments)
    tree = tree_of(root)
    is_whole = all(_is_whole(module) for _, module in tree)
    is_looped_over = frame.looped_over is frame.node
    return _listing(frame, [*tree], is_named, is_whole or is_looped_over)


def _list_children(is_named: bool, frame: Frame, arguments: Arguments) -> Value:
    if type(module := arguments.get(0)) is not Instance:
        return frame.call_unknown(arguments)
    pairs: list[tuple[Value, Value]] = [(_dotted("", n), each) for n, each in children_of(module)]
    return _listing(frame, pairs, is_named, _is_whole(module))


def _list_weights(is_named: bool, frame: Frame, arguments: Arguments) -> Value:
    """One tensor stands for them all, so that a change to it may be a change to any."""
    if type(root := arguments.get(0)) is not Instance:
        return frame.call_unknown(arguments)
    tree = [module for _, module in tree_of(root)]
    weights = [each for module in tree for each in own_weights(module) if each.is_parameter]
    known = [each.facts.dtypes for each in weights]
    is_known = known and all(known) and not any(OPEN in module.slots for module in tree)
    dtypes = frozenset().union(*filter(None, known)) if is_known else None
    summary = Tensor(frame.heap, TensorValue(dtypes), weights[0].dtype_site if dtypes else None)
    summary.aliases, summary.is_parameter = tuple(weights), True
    if weights and len({each.device for each in weights}) == 1:
        summary.slots[LOCATION], summary.device_site = weights[0].device, weights[0].device_site
    element = (ANY_TEXT, summary) if is_named else summary
    return List(frame.heap, Repeated(element, bool(weights)), ITERATOR)


def _list_buffers(is_named: bool, frame: Frame, arguments: Arguments) -> Value:
    if type(root := arguments.get(0)) is not Instance:
        return frame.call_unknown(arguments)
    weights = (each for _, module in tree_of(root) for each in own_weights(module))
    summary = Tensor(frame.heap, TensorValue(), frame.site)
    summary.aliases = tuple(each for each in weights if not each.is_parameter)
    return List(frame.heap, Repeated((ANY_TEXT, summary) if is_named else summary), ITERATOR)


@model(MODULE, "apply", on=Instance)
def _apply(frame: Frame, root: Instance, fn: Value) -> Value:
    for _, module in reversed(tree_of(root)):
        calls.call_with(frame, fn, module)
    return root


@model(MODULE, "register_buffer", on=Instance)
def _register_buffer(
    frame: Frame, module: Instance, name: Value, tensor: Value, persistent: Value = True
) -> None:
    non_tensors.require_tensor(frame, "`register_buffer` needs a tensor, but it is given", tensor)
    if type(name) is str:
        frame.heap.write(module, BUFFER + name, True)
        attributes.store(frame, module, name, tensor)
    else:
        frame.heap.write(module, OPEN, True)


@model(MODULE, "add_module register_module", on=Instance)
def add_module(frame: Frame, owner: Instance, name: Value, module: Value) -> None:
    if type(name) is str:
        attributes.store(frame, owner, name, module)
        return
    frame.heap.write(owner, OPEN, True)
    if type(held := owner.slots.get(HELD)) is Dict:
        calls.call_with(frame, library("builtins.dict.__setitem__"), held, name, module)
        return
    if type(held) is not List:
        frame.heap.write(owner, HELD, held := List(frame.heap, ()))
    lists.extend(frame.heap, held, Repeated(module, True))


@model(MODULE, "register_parameter", on=Instance)
def _register_parameter(frame: Frame, module: Instance, name: Value, param: Value) -> None:
    add_module(frame, module, name, param)


@model(MODULE, "load_state_dict", on=Instance)
def _load_state(frame: Frame, module: Instance, state_dict: Value, strict: Value = True) -> Value:
    return frame.unknown()


@model(MODULE, "get_submodule", on=Instance)
def _get_submodule(frame: Frame, module: Instance, target: Value) -> Value:
    if type(target) is not str:
        return frame.call_unknown((module,))
    return next((each for name, each in tree_of(module) if name == target), UNKNOWN)


@model(MODULE, "set_submodule", on=Instance)
def _set_submodule(
    frame: Frame, root: Instance, target: Value, module: Value, strict: Value = False
) -> None:
    if type(target) is not str:
        for _, each in tree_of(root):
            attributes.set_unknown_attribute(frame, each, module)
        return
    path, _, name = target.rpartition(".")
    attributes.set_attribute(frame, _get_submodule(frame, root, path), name, module)


@raw_model(MODULE, "_apply")
@raw_model("torch.nn.utils.parametrize", "register_parametrization")
def _replace_weights(frame: Frame, arguments: Arguments) -> Value:
    """A function is applied to the weights, and may make anything of them."""
    root, name = arguments.get(0, "module"), arguments.get(1, "tensor_name")
    frame.escape(arguments)
    if type(name) is str and arguments.keywords.get("unsafe", False) is not False:
        attributes.set_attribute(frame, root, name, UNKNOWN)
    return root


class _Children(Namespace):
    """The `_modules` of a module."""

    __slots__ = ()

    @property
    def entries(self) -> Entries:
        assert isinstance(self.owner, Instance)
        slots = self.owner.slots
        known: dict[Value, Value] = {name: slots[name] for name in slots if is_module(slots[name])}
        is_whole = _is_whole(self.owner) and HELD not in slots
        return Entries(known, rest=NOTHING if is_whole else UNKNOWN, rest_key=ANY_TEXT)


@model(MODULE, "_modules", on=Instance, kind="property")
def _children(frame: Frame, module: Instance) -> Value:
    return _Children(frame.heap, module)


@model(MODULE, "_forward_pre_hooks", on=Instance, kind="property")
def _pre_hooks(frame: Frame, module: Instance) -> Value:
    """The hooks that torch itself adds only recompute weights, and so are left out."""
    return UNKNOWN if _PRE_HOOKS in module.slots else Dict(frame.heap, Entries({}))


for _name, _dtype in _CASTS.items():
    raw_model(MODULE, _name)(partial(_cast, _dtype))
for _name, _lister in (
    ("modules", _list_modules),
    ("children", _list_children),
    ("parameters", _list_weights),
    ("buffers", _list_buffers),
):
    raw_model(MODULE, _name)(partial(_lister, False))
    raw_model(MODULE, f"named_{_name}")(partial(_lister, True))
raw_model(MODULE, "register_forward_hook")(partial(_register_hook, _HOOKS))
raw_model(MODULE, "register_forward_pre_hook")(partial(_register_hook, _PRE_HOOKS))
for _name in ("cuda", "cpu", "xpu", "to_empty"):
    raw_model(MODULE, _name)(partial(_move, _name))
passes_on(MODULE, "share_memory")
returns(MODULE, "compile", None)
returns(MODULE, "state_dict", UNKNOWN)
returns(MODULE, "register_backward_hook register_full_backward_hook", UNKNOWN)
