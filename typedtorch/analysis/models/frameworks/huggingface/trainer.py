"""`Trainer`, which moves a model and its batches, and has a loss computed from them."""

from functools import partial
from typing import Final

from typedtorch.analysis.interpreter import annotations, attributes, calls, iteration, loops
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.frameworks import batches
from typedtorch.analysis.models.frameworks.huggingface.networks import INPUTS
from typedtorch.analysis.models.python import dicts
from typedtorch.analysis.models.registry import library, raw_model, words
from typedtorch.analysis.values.atoms import (
    ANY_INT,
    DEVICE,
    NOTHING,
    UNKNOWN,
    Device,
    Repeated,
    Value,
)
from typedtorch.analysis.values.containers import Dict, Entries, List
from typedtorch.analysis.values.devices import CHOSEN, CPU, as_device
from typedtorch.analysis.values.escape import forget_changing
from typedtorch.analysis.values.joins import count_of, element_of
from typedtorch.analysis.values.objects import BoundMethod, Class, Function, Instance, Native

_TRAINER: Final = "transformers.Trainer"
_ARGUMENTS: Final = "transformers.<arguments>"
_DEVICE: Final = "<trains on>"
# Whether columns and labels reach the model as they do by default.
_IS_PLAIN: Final = "<plain>"

_PLACING: Final = ("use_cpu", "no_cuda", "deepspeed", "fsdp", "accelerator_config")
_CHANGING_BATCHES: Final = words(
    "remove_unused_columns label_names label_smoothing_factor use_liger_kernel"
)
# A subclass that replaces any other method may feed the model in its own way.
_HARMLESS_OVERRIDES: Final = words(
    """__init__ compute_loss prediction_step evaluate predict log save_model create_optimizer
    create_scheduler create_optimizer_and_scheduler"""
)


@raw_model("transformers", "TrainingArguments Seq2SeqTrainingArguments")
def _hold_arguments(frame: Frame, arguments: Arguments) -> Value:
    held = Instance(frame.heap, library(_ARGUMENTS), frame.site)
    asked = [name for name in _PLACING if arguments.get(None, name) not in (None, False)]
    is_on_cpu = asked == ["use_cpu"] and arguments.get(None, "use_cpu") is True
    held.slots["device"] = CPU if is_on_cpu else DEVICE if asked else CHOSEN
    held.slots[_IS_PLAIN] = all(arguments.get(None, name) is None for name in _CHANGING_BATCHES)
    return held


@raw_model(_TRAINER, "__init__")
def _initialise(frame: Frame, arguments: Arguments) -> Value:
    trainer, module, options = arguments.get(0), arguments.get(1, "model"), arguments.get(2, "args")
    if type(trainer) is not Instance:
        return frame.call_unknown(arguments)
    options = _hold_arguments(frame, Arguments()) if options is None else options
    held = options.slots if type(options) is Instance and options.cls is library(_ARGUMENTS) else {}
    # An option that was set later is not followed.
    is_known = held.keys() == {"device", _IS_PLAIN}
    collator = arguments.get(3, "data_collator")
    if collator is None:
        tokenizer = arguments.get(6, "processing_class") or arguments.get(None, "tokenizer")
        padding = partial(calls.call_with, frame, library("transformers.DataCollatorWithPadding"))
        default = library("transformers.default_data_collator")
        collator = default if tokenizer is None else padding(tokenizer)
    is_replaced = arguments.get(None, "model_init") is not None or len(arguments.positional) > 7
    has_own_loss = arguments.get(None, "compute_loss_func") is not None
    for name, value in {
        "model": UNKNOWN if is_replaced else module,
        "args": options,
        "data_collator": collator,
        "train_dataset": arguments.get(4, "train_dataset"),
        _DEVICE: held["device"] if is_known else DEVICE,
        _IS_PLAIN: is_known and held[_IS_PLAIN] is True and not has_own_loss,
    }.items():
        frame.heap.write(trainer, name, value)
    _place(frame, module, as_device(trainer.slots[_DEVICE]))
    return None


def _place(frame: Frame, module: Value, device: Device) -> None:
    """Its precision is set elsewhere, and a callback may freeze anything."""
    frame.escape((module,))
    if type(module) is Instance and module.is_module:
        calls.call_method(frame, module, "to", device)


@raw_model(_TRAINER, "train")
def _train(frame: Frame, arguments: Arguments) -> Value:
    trainer = arguments.get(0)
    if type(trainer) is not Instance or _has_own_loop(trainer):
        return frame.call_unknown(arguments)
    slots, run = trainer.slots, frame.run
    module, device = slots.get("model", UNKNOWN), as_device(slots.get(_DEVICE))
    _place(frame, module, device)
    if type(module) is Instance and module.is_module:
        calls.call_method(frame, module, "train")
    options = {"batch_size": ANY_INT, "collate_fn": Native(partial(_collate, trainer))}
    loader = calls.call(
        frame,
        library("torch.utils.data.DataLoader"),
        Arguments((slots.get("train_dataset", UNKNOWN),), options),
    )

    def step(batch: Value) -> None:
        held = Dict(frame.heap, dicts.entries_of(frame, batch))
        moved = batches.moved(frame, device, held)
        calls.call_method(frame, trainer, "compute_loss", module, moved)

    before = run.tracks_gradients
    run.tracks_gradients, run.has_grafted = None, True
    try:
        loops.for_items(frame, iteration.items_of(frame, loader), step)
    finally:
        run.tracks_gradients = before
    forget_changing(frame.heap, trainer)
    _place(frame, module, device)
    return frame.unknown()


def _has_own_loop(trainer: Instance) -> bool:
    own = (cls for cls in attributes.order_of(trainer.cls) if isinstance(cls, Class))
    names = {name for cls in own for name, each in cls.slots.items() if calls.is_method_like(each)}
    return attributes.has_unknown_base(trainer.cls) or not names <= _HARMLESS_OVERRIDES


def _collate(trainer: Instance, frame: Frame, arguments: Arguments) -> Value:
    """The columns that the model's `forward` does not name are dropped first."""
    samples = iteration.items_of(frame, arguments.get(0))
    sample = element_of(frame.heap, samples)
    if type(sample) is Dict:
        entries, named = sample.entries, _named_by(frame, trainer.slots.get("model"))
        unused = entries.known.keys() - (named or INPUTS) - {"label", "label_ids"}
        dropped = unused if named and trainer.slots.get(_IS_PLAIN) is True else set()
        known = {key: value for key, value in entries.known.items() if key not in dropped}
        optional = (entries.optional | unused) - dropped
        sample = Dict(frame.heap, Entries(known, optional, entries.rest, entries.rest_key))
    listed = List(frame.heap, Repeated(sample, True, count_of(samples)))
    return calls.call_with(frame, trainer.slots.get("data_collator", UNKNOWN), listed)


def _named_by(frame: Frame, module: Value) -> frozenset[str]:
    forward = attributes.special_method(frame, module, "forward")
    if type(forward) is not BoundMethod or type(forward.callee) is not Function:
        return frozenset()
    return frozenset(each.arg for each in annotations.parameters_of(forward.callee))


@raw_model(_TRAINER, "compute_loss")
def _compute_loss(frame: Frame, arguments: Arguments) -> Value:
    trainer, module = arguments.get(0), arguments.get(1, "model")
    entries = dicts.entries_of(frame, arguments.get(2, "inputs"))
    is_plain = type(trainer) is Instance and trainer.slots.get(_IS_PLAIN) is True
    unsure = entries.optional | (set() if is_plain else {"labels"})
    keywords = {str(key): UNKNOWN if key in unsure else each for key, each in entries.known.items()}
    calls.call(frame, module, Arguments((), keywords, NOTHING, entries.rest is not NOTHING))
    return frame.unknown()
