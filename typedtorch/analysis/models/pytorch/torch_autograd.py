"""`autograd.Function`, `autograd.grad` and optimisers."""

from functools import partial
from typing import Final, cast

from typedtorch.analysis.interpreter import attributes, calls, iteration
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.branches import Doubt, perhaps
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import torch_gradients, torch_graphs
from typedtorch.analysis.models.pytorch import torch_ops
from typedtorch.analysis.models.registry import library, model, raw_model, returns
from typedtorch.analysis.values.atoms import (
    NOTHING,
    UNKNOWN,
    Items,
    Repeated,
    Union,
    Value,
    members_of,
)
from typedtorch.analysis.values.containers import List
from typedtorch.analysis.values.joins import is_filled
from typedtorch.analysis.values.objects import HELD, Class, Instance
from typedtorch.analysis.values.tensors import ANY_TENSOR, REQUIRES_GRAD, Tensor
from typedtorch.dtypes import BOOL, FLOATS, INTS
from typedtorch.rules.shapes.axes import chain, tidy
from typedtorch.rules.values import TensorValue

_CONTEXT: Final = "torch.autograd.FunctionCtx"
_OPTIMISER: Final = "torch.optim.Optimizer"
# Followed by a class's name, it is the cell of the libraries' state with its latest context.
_AWAITING: Final = "<awaiting backward>"
_PARAMETERS: Final = "<parameters>"


@raw_model("torch.autograd.Function", "apply", kind="classmethod")
def _apply_function(frame: Frame, arguments: Arguments) -> Value:
    cls, given = arguments.get(0), arguments.rest()
    if not isinstance(cls, Class):
        return frame.call_unknown(given)
    context = Instance(frame.heap, library(_CONTEXT), frame.site)
    forward = attributes.get_attribute(frame, cls, "forward")
    has_setup = attributes.look_up(cls.order, "setup_context") is not NOTHING
    output = _outside_graph(frame, forward, given if has_setup else given.after(context))
    if has_setup:
        inputs = UNKNOWN if given.is_open else given.positional
        calls.call_method(frame, cls, "setup_context", context, inputs, output)
    if frame.run.is_reached and not frame.run.is_guessing:
        context.slots[HELD] = cls, output
        frame.heap.write(frame.run.importer.state, _AWAITING + cls.name, context)
    return output


def _outside_graph(frame: Frame, function: Value, arguments: Arguments) -> Value:
    """Autograd calls it without recording, and then ties its results to the graph."""
    run = frame.run
    before, run.tracks_gradients, run.has_grafted = run.tracks_gradients, None, True
    try:
        output = calls.call(frame, function, arguments)
    finally:
        run.tracks_gradients = before
    if type(output) is Tensor:
        output = output.twin(frame.heap)
        output.slots.pop(REQUIRES_GRAD, None)
    return output


@model(_CONTEXT, "save_for_backward", on=Instance)
def _save(frame: Frame, context: Instance, *tensors: Value) -> None:
    attributes.store(frame, context, "saved_tensors", tensors)


@raw_model("torch.Tensor", "backward")
def _backward(frame: Frame, arguments: Arguments) -> Value:
    """The `backward` of each function that has run is taken to be on the way."""
    torch_ops.call_op(frame, "Tensor.backward", arguments)
    if type(root := arguments.get(0)) is Tensor:
        torch_graphs.differentiate(frame, root, arguments)
    frame.run.training_steps += 1
    state = frame.run.importer.state
    for cell in [cell for cell in state.slots if cell.startswith(_AWAITING)]:
        contexts = members_of(state.slots[cell])
        frame.heap.write(state, cell, NOTHING)
        for context in contexts:
            if type(context) is Instance:
                _differentiate(frame, context)
    return None


def _differentiate(frame: Frame, context: Instance) -> None:
    cls, output = iteration.unpack(frame, context.slots[HELD], 2, None)
    outputs = output if isinstance(output, tuple) else (output,)
    # No gradient reaches an integer.
    if any(
        type(each) is Tensor and not (each.facts.dtypes or FLOATS) <= INTS | BOOL
        for each in outputs
    ):
        given = (_like(frame, each) if type(each) is Tensor else UNKNOWN for each in outputs)
        backward, arguments = attributes.get_attribute(frame, cls, "backward"), (context, *given)
        perhaps(frame, lambda: _outside_graph(frame, backward, Arguments(arguments)), Doubt.FREE)


@raw_model("torch.autograd", "grad")
def _gradients(frame: Frame, arguments: Arguments) -> Value:
    """Each gradient is like its input."""
    inputs = arguments.get(1, "inputs")
    if arguments.is_open or "is_grads_batched" in arguments.keywords:
        return Repeated(UNKNOWN)
    torch_gradients.check_differentiation(frame, arguments)
    may_be_none = arguments.get(6, "allow_unused", False) is not False
    creates_graph = arguments.get(4, "create_graph", False)
    # Without a graph, a gradient that is just passed along is the one that was given.
    is_detached = creates_graph is False and "materialize_grads" not in arguments.keywords
    is_detached &= frame.run.is_reached and arguments.get(2, "grad_outputs") is None

    def gradient(value: Value) -> Value:
        found = _like(frame, value)
        if is_detached:
            found.slots[REQUIRES_GRAD] = False
        return Union((found, None)) if may_be_none else found

    items = (inputs,) if type(inputs) is Tensor else iteration.items_of(frame, inputs)
    if isinstance(items, Repeated):
        return Repeated(gradient(items.element), items.is_filled, items.length)
    return tuple(map(gradient, items))


def _call_differentiated(name: str, frame: Frame, arguments: Arguments) -> Value:
    function, inputs = arguments.get(0, "func"), arguments.get(1, "inputs")
    if not isinstance(inputs, tuple | Tensor):
        return frame.call_unknown(arguments)
    given = inputs if isinstance(inputs, tuple) else (inputs,)
    output = _outside_graph(frame, function, Arguments(given))
    if type(inputs) is not Tensor or type(output) is not Tensor:
        return frame.unknown()
    if name in ("vjp", "jvp"):
        return output, _like(frame, inputs if name == "vjp" else output)
    rows = output if name == "jacobian" else inputs
    shape = chain(rows.facts.shape, inputs.facts.shape)
    return Tensor(frame.heap, TensorValue(inputs.facts.dtypes, tidy(shape)), frame.site, frame.site)


def _like(frame: Frame, value: Value) -> Tensor:
    facts = value.facts if type(value) is Tensor else ANY_TENSOR
    return Tensor(frame.heap, facts, frame.site, frame.site)


@raw_model("torch.optim", "SGD Adam AdamW Adamax Adagrad Adadelta RMSprop RAdam NAdam LBFGS")
def _optimiser(frame: Frame, arguments: Arguments) -> Value:
    optimiser = Instance(frame.heap, library(_OPTIMISER), frame.site)
    given = arguments.get(0, "params")
    items = given.items if type(given) is List else ()
    parameters = items if isinstance(items, tuple) else (items.element,)
    torch_gradients.require_leaves(frame, parameters)
    # A list that may be empty has been filtered.
    if is_filled(items) and "fused" not in arguments.keywords:
        optimiser.slots[_PARAMETERS] = _Parameters(items)
    return optimiser


class _Parameters:
    """Those that an optimiser surely has. What `parameters()` gives stands for all its aliases."""

    __slots__ = ("tensors",)

    def __init__(self, given: Items) -> None:
        if isinstance(given, Repeated):
            given = tuple(given.element.all_aliases()) if type(given.element) is Tensor else ()
        self.tensors = {each for each in given if type(each) is Tensor}


@model(_OPTIMISER, "step")
def _step(frame: Frame, optimiser: Value, closure: Value = None) -> Value:
    if closure is None:
        # One that is picked from a summary stands for the optimisers of several modules.
        is_single = type(optimiser) is Instance and not optimiser.aliases
        held = cast(Instance, optimiser).slots.get(_PARAMETERS) if is_single else None
        if type(held) is _Parameters:
            torch_graphs.notice_step(frame, held.tensors)
        return None
    enabled = calls.call_with(frame, library("torch.enable_grad"), closure)
    return calls.call_with(frame, enabled if calls.is_method_like(enabled) else closure)


@raw_model(f"{_OPTIMISER} torch.nn.Module", "zero_grad")
def _drop_gradients(frame: Frame, arguments: Arguments) -> Value:
    frame.run.differentiated = set()
    return None


returns(_CONTEXT, "mark_dirty mark_non_differentiable set_materialize_grads", None)
for _name in ("vjp", "jvp", "jacobian", "hessian"):
    raw_model("torch.autograd.functional", _name)(partial(_call_differentiated, _name))
