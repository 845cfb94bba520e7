"""torch's built-in layers and losses, and packed sequences."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Final

from typedtorch import rules
from typedtorch.analysis.findings import reporting
from typedtorch.analysis.findings.log import place_of
from typedtorch.analysis.findings.report import Note
from typedtorch.analysis.interpreter import attributes, calls, classes, comparisons, iteration
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import device_checks, non_tensors
from typedtorch.analysis.models.hierarchy import BATCH_NORM, LAYER, ancestors
from typedtorch.analysis.models.python import copying
from typedtorch.analysis.models.pytorch import torch_devices, torch_ops, torch_state
from typedtorch.analysis.models.pytorch.applications import Application
from typedtorch.analysis.models.pytorch.operands import Reading, result_value
from typedtorch.analysis.models.registry import library, model, raw_model, returns
from typedtorch.analysis.values.atoms import (
    UNKNOWN,
    DType,
    Library,
    Record,
    Unknown,
    Value,
    dim_of,
    number_of,
)
from typedtorch.analysis.values.devices import as_device
from typedtorch.analysis.values.escape import BUFFER, WEIGHTS, own_weights
from typedtorch.analysis.values.meanings import Holds, Meaning
from typedtorch.analysis.values.objects import HELD, Class, Instance
from typedtorch.analysis.values.tensors import ANY_TENSOR, FACTS, LOCATION, REQUIRES_GRAD, Tensor
from typedtorch.dtypes import DTypes
from typedtorch.rules.sizes import are_equal, name_shape, name_size, of_rank
from typedtorch.rules.values import Call, TensorValue

_OPTIONS: Final = "<options>"
_BUILT_AT: Final = "<built at>"
_PACKED: Final = library("torch.nn.utils.rnn.PackedSequence")
_RECURRENT: Final = ("nn.RNN", "nn.LSTM", "nn.GRU")
_ANY_OPTIONS: Final = Call(is_open=True)
_BUFFERS: Final = ("running_", "num_batches_tracked")
# A subclass that defines one of these changes what the layer accepts.
_HOOKS_FOR_SUBCLASSES: Final = ("_check_input_dim", "_conv_forward", "check_input", "_sa_block")
# These are built from layers of the program's choice, whose dtype they take.
_STACKS: Final = ("nn.TransformerEncoder", "nn.TransformerDecoder")


@cache
def _rule_name(base: Library) -> str | None:
    if base.name == BATCH_NORM:
        return "nn.SyncBatchNorm"  # It takes any rank too.
    return base.name.removeprefix("torch.") if LAYER in ancestors(base.name) else None


def _layer_name(layer: Instance) -> str | None:
    for base in attributes.order_of(layer.cls):
        if type(base) is Library and (name := _rule_name(base)):
            return name
    return None


@raw_model(LAYER, "__init__")
def _initialise(frame: Frame, arguments: Arguments) -> Value:
    layer = arguments.get(0)
    if type(layer) is not Instance or not (name := _layer_name(layer)):
        return frame.call_unknown(arguments)
    reading, heap, site = Reading(), frame.heap, frame.site
    options = reading.call(arguments.rest(), torch_state.state_of(frame))
    if problem := rules.build_problem(name, options):
        reporting.report(frame, problem.code, problem.message)
    is_loss = name.endswith("Loss")
    for key in ("weight", "pos_weight") if is_loss else ():
        claim = f"`{name}` needs a tensor, but `{key}` is"
        non_tensors.require_tensor(frame, claim, arguments.get(None, key))
    for key, attribute in rules.layer_attributes(name, options).items():
        value = result_value(frame, attribute, reading.sources)
        if type(value) is Tensor and (is_loss or key.startswith(_BUFFERS)):
            heap.write(layer, BUFFER + key, True)
            if type(given := arguments.get(1 if key == "weight" else None, key)) is Tensor:
                value.move(heap, given.device, given.device_site)
        elif type(value) is Tensor:
            value.is_parameter = True
        heap.write(layer, key, value)
    asked = arguments.get(None, "dtype")
    dtypes = asked.dtypes if type(asked) is DType else None
    weights = Tensor(
        heap, TensorValue(dtypes if asked else torch_state.default_dtypes(frame)), site
    )
    if name in _STACKS:
        inner = arguments.get(1, f"{name.removeprefix('nn.Transformer').lower()}_layer")
        heap.write(
            layer, HELD, copying.deep_copy(frame, inner) if type(inner) is Instance else UNKNOWN
        )
        heap.write(layer, "norm", arguments.get(3, "norm"))
    weights.is_parameter = name.startswith(("nn.Transformer", "nn.Multihead", "nn.AdaptiveLog"))
    if weights.is_parameter or is_loss:
        heap.write(layer, BUFFER + WEIGHTS, True)
        heap.write(layer, WEIGHTS, weights)
    if frame.run.is_reached and not is_loss:
        _place_weights(frame, layer, arguments)
    heap.write(layer, _OPTIONS, options)
    heap.write(layer, _BUILT_AT, _Origin(Note(place_of(site), f"`{name}` is built here")))
    return None


def _place_weights(frame: Frame, layer: Instance, arguments: Arguments) -> None:
    asked = arguments.get(None, "device")
    device = torch_devices.default_device(frame) if asked is None else as_device(asked)
    is_plain = (
        not any(type(each) is Tensor for each in arguments) and "_freeze" not in arguments.keywords
    )
    for tensor in own_weights(layer) if is_plain else ():
        tensor.slots[LOCATION] = device
        tensor.slots[REQUIRES_GRAD] = tensor.is_leaf = tensor.is_parameter
        tensor.device_site, tensor.meaning = frame.site, Meaning(Holds.WEIGHTS)


@dataclass(frozen=True, slots=True)
class _Origin:
    note: Note


def notice_change(frame: Frame, module: Instance, name: str, value: Value) -> None:
    """After one of its options is replaced, a layer's options are unknown."""
    options = module.slots.get(_OPTIONS)
    if type(options) is not Call or not (layer := _layer_name(module)):
        return
    is_same = comparisons.equals(frame, module.slots.get(name, UNKNOWN), value) is True
    if name in _option_names(layer) and not is_same and type(value) is not Tensor:
        frame.heap.write(module, _OPTIONS, _ANY_OPTIONS)


@cache
def _option_names(layer: str) -> frozenset[str]:
    return frozenset(rules.layer_options(layer)) - {"inplace", "p", "eps", "momentum", "bias"}


@raw_model(LAYER, "forward")
def _forward(frame: Frame, arguments: Arguments) -> Value:
    layer, given = arguments.get(0), arguments.rest()
    if type(layer) is not Instance or not (name := _layer_name(layer)):
        return frame.call_unknown(arguments)
    if name == "nn.Identity":
        return given.get(0, "input")
    if isinstance(layer.cls, Class) and calls.overrides(layer, *_HOOKS_FOR_SUBCLASSES):
        return frame.unknown()
    if type(first := given.get(0)) is Instance and first.cls is _PACKED:
        return _forward_packed(frame, layer, first, given)
    if rules.has_layer_rule(name) and non_tensors.check_operands(
        frame, name, rules.layer_form(name), given
    ):
        return frame.unknown()
    if name in _RECURRENT:
        non_tensors.check_state(frame, name, given.get(1, "hx"))
    if name in _STACKS and (result := _forward_stack(frame, layer, given)) is not None:
        return result
    if type(first) is Unknown and name in _RECURRENT and _is_unpacked(frame):
        tensor = first.stand_in or Tensor(frame.heap, ANY_TENSOR, first.cause)
        given = given.rest().after(tensor) if given.positional else given
    options, dtypes = _current_state(layer, name)
    origin = layer.slots.get(_BUILT_AT)
    result = torch_ops.apply_rule(
        frame,
        partial(rules.evaluate_layer, name, options, dtypes),
        given,
        notes=lambda: (origin.note,) if type(origin) is _Origin else (),
    )
    if frame.run.follows_devices:
        weights = [
            each
            for each in own_weights(layer)
            if each.is_parameter or each is not layer.slots.get(WEIGHTS)
        ]
        applied = Application(name, rules.layer_form(name), given, result, weights)
        applied.layer = layer
        applied.has_unknown |= options is _ANY_OPTIONS
        torch_ops.follow_effects(frame, applied)
    if "Norm" in name and layer.slots.get("training") is True and frame.run.is_reached:
        _check_statistics(frame, name, given.get(0, "input"), layer)
    if name.startswith("nn.Conv") and type(result) is Tensor and frame.run.follows_all:
        _take_as_batched(result, int(name[-2]) + 2)
    fields = rules.result_fields(name)
    return Record.of(result, fields) if fields and type(result) is tuple else result


def _check_statistics(frame: Frame, name: str, batch: Value, layer: Instance) -> None:
    """In training, a variance is taken for each channel, which needs more than one value."""
    shape = batch.facts.shape if type(batch) is Tensor else ()
    if name.startswith("nn.BatchNorm"):
        counted, repair = (*shape[:1], *shape[2:]), "use `drop_last=True`, or call `eval()`"
    elif name.startswith("nn.InstanceNorm"):
        counted, repair = shape[-int(name[-2]) :], "give it a larger input"
    else:
        return
    if type(batch) is Tensor and len(shape) > 1 and set(counted) == {1}:
        found = f"needs several values for each channel, but `input` has shape {name_shape(shape)}"
        notes = (origin.note,) if type(origin := layer.slots.get(_BUILT_AT)) is _Origin else ()
        reporting.report(
            frame, "torch-size", f"in training, `{name}` {found}; {repair}", [batch], notes
        )


def _is_unpacked(frame: Frame) -> bool:
    """Whether an unknown sequence is taken to be a tensor, and not a packed one."""
    return frame.run.follows_all and "pack" not in frame.code.text.lower()


def _take_as_batched(result: Tensor, rank: int) -> None:
    """A convolution also takes one image, but what follows it is checked as for a batch."""
    facts = result.if_filled or result.facts
    if facts.rank is None:
        result.if_filled = TensorValue(facts.dtypes, (*of_rank(rank), *facts.shape[1:])[-rank:])


def _current_state(layer: Instance, name: str) -> tuple[Call, DTypes | None]:
    """The options that still hold, and the dtypes of the weights."""
    options = layer.slots.get(_OPTIONS)
    if type(options) is not Call:
        return _ANY_OPTIONS, None
    found: list[DTypes | None] = []
    is_loss = name.endswith("Loss") and name != "nn.AdaptiveLogSoftmaxWithLoss"
    for key, built in rules.layer_attributes(name, options).items():
        now = layer.slots.get(key)
        if type(built) is not TensorValue or key == "num_batches_tracked":
            continue
        facts = now.facts if type(now) is Tensor else ANY_TENSOR
        if not _agree(built, facts):
            options = _ANY_OPTIONS
        if is_loss and facts.dtypes != built.dtypes:
            return options, None
        found.append(facts.dtypes)
    if is_loss or not found:
        stand_in = layer.slots.get("weight" if options is _ANY_OPTIONS else WEIGHTS)
        return options, stand_in.facts.dtypes if type(stand_in) is Tensor else None
    return options, found[0] if len(set(found)) == 1 else None


def _agree(built: TensorValue, now: TensorValue) -> bool:
    pairs = zip(built.shape, now.shape, strict=False)
    return len(built.shape) == len(now.shape) and all(a in (None, b) for a, b in pairs)


def _forward_stack(frame: Frame, stack: Instance, given: Arguments) -> Value:
    """Each of its layers keeps the shape, so one call stands for all. None if it is unknown."""
    inner = stack.slots.get(HELD)
    if type(inner) is not Instance or type(inner.cls) is not Library:
        return None
    renames = {"mask": "src_mask"}
    keywords = {renames.get(key, key): value for key, value in given.keywords.items()}
    arguments = Arguments(given.positional, keywords, given.more, given.has_more_keywords)
    result, norm = _forward(frame, arguments.after(inner)), stack.slots.get("norm")
    return result if norm is None else calls.call_with(frame, norm, result)


@raw_model("torch.nn.Embedding torch.nn.EmbeddingBag", "from_pretrained", kind="classmethod")
def _from_pretrained(frame: Frame, arguments: Arguments) -> Value:
    cls, table = arguments.get(0), arguments.get(1, "embeddings")
    non_tensors.require_tensor(frame, "`from_pretrained` needs a tensor, but it is given", table)
    facts = table.facts if type(table) is Tensor else ANY_TENSOR
    sizes = [number_of(size) for size in facts.shape if size is not ...]
    if not isinstance(cls, Class | Library):
        return frame.unknown()
    given = tuple(sizes) if facts.rank == 2 else (UNKNOWN, UNKNOWN)
    options = {key: value for key, value in arguments.keywords.items() if key.startswith("incl")}
    return classes.instantiate(
        frame, cls, Arguments(given, options | {"dtype": DType(facts.dtypes), "_freeze": UNKNOWN})
    )


def _packed(frame: Frame, padded: Value) -> Value:
    """`padded` has time first, and the length of the longest sequence."""
    facts = padded.facts if type(padded) is Tensor else ANY_TENSOR
    is_ranked = (facts.rank or 0) >= 2
    site = padded.dtype_site if type(padded) is Tensor else None
    packed = Instance(frame.heap, _PACKED, frame.site)
    whole = (None, *facts.shape[1:]) if is_ranked else (...,)
    packed.slots[HELD] = held = (
        padded.twin(frame.heap) if type(padded) is Tensor else Tensor(frame.heap, facts)
    )
    held.slots[FACTS], held.if_filled = TensorValue(facts.dtypes, whole), None
    rows = (None, *facts.shape[2:]) if is_ranked else (...,)
    packed.slots["data"] = Tensor(frame.heap, TensorValue(facts.dtypes, rows), site, frame.site)
    packed.slots["batch_sizes"] = _indices(frame)
    return packed


def _indices(frame: Frame) -> Tensor:
    return Tensor(frame.heap, TensorValue(frozenset({"int64"}), (None,)), frame.site)


def _in_order(frame: Frame, padded: Value, batch_first: Value) -> Value:
    """Swaps time and batch, if the batch comes first."""
    if batch_first is True:
        return torch_ops.call_method(frame, padded, "transpose", 0, 1)
    return (
        padded
        if batch_first is False
        else torch_ops.call_method(frame, padded, "transpose", 0, UNKNOWN)
    )


@model("torch.nn.utils.rnn", "pack_padded_sequence")
def _pack(
    frame: Frame,
    input: Value,
    lengths: Value,
    batch_first: Value = False,
    enforce_sorted: Value = True,
) -> Value:
    device_checks.require_cpu(
        frame,
        lengths,
        "`pack_padded_sequence` needs `lengths`",
        "pass `lengths.cpu()`",
        is_mix=True,
    )
    padded = _in_order(frame, input, batch_first)
    if type(padded) is Tensor and (padded.facts.rank or 0) > 1:
        _check_lengths(frame, padded, lengths)
    return _packed(frame, padded)


def _check_lengths(frame: Frame, padded: Tensor, lengths: Value) -> None:
    count, batch = dim_of(iteration.length_of(frame, lengths)), padded.facts.shape[1]
    if batch is not ... and are_equal(count, batch) is False:
        found = f"a batch of {name_size(batch)} has {name_size(count)}"
        message = f"`pack_padded_sequence` needs a length for each sequence, but {found}"
        reporting.report(frame, "torch-size", f"{message}; check `batch_first`")


@raw_model("torch.nn.utils.rnn", "pad_packed_sequence")
def _unpack(frame: Frame, arguments: Arguments) -> Value:
    packed = arguments.get(0, "sequence")
    padded = packed.slots.get(HELD) if type(packed) is Instance and packed.cls is _PACKED else None
    padded = padded.twin(frame.heap) if type(padded) is Tensor else Tensor(frame.heap, ANY_TENSOR)
    return _in_order(frame, padded, arguments.get(1, "batch_first", False)), _indices(frame)


def _forward_packed(frame: Frame, layer: Instance, packed: Instance, given: Arguments) -> Value:
    batch_first = layer.slots.get("batch_first", UNKNOWN)
    padded = _in_order(frame, packed.slots[HELD], batch_first)
    result = _forward(frame, given.with_positional(layer, padded, *given.positional[1:]))
    if type(result) is not tuple or len(result) != 2:
        return UNKNOWN
    return _packed(frame, _in_order(frame, result[0], batch_first)), result[1]


returns(LAYER, "reset_parameters reset_running_stats flatten_parameters", None)
