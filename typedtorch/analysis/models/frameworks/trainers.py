"""Lightning's `Trainer`, which calls a module's steps, and accelerate's `prepare`."""

from functools import partial
from typing import Final

from typedtorch.analysis.interpreter import annotations, attributes, calls, iteration, loops
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.frameworks.batches import moved
from typedtorch.analysis.models.registry import library, model, raw_model, returns, words
from typedtorch.analysis.values.atoms import (
    DEVICE,
    FREE_INT,
    UNKNOWN,
    Device,
    Repeated,
    Value,
)
from typedtorch.analysis.values.containers import ITERATOR, List
from typedtorch.analysis.values.devices import CHOSEN, CPU, as_device
from typedtorch.analysis.values.objects import HELD, OPEN, BoundMethod, Function, Instance

_MODULE: Final = "lightning.LightningModule"
_DATA_MODULE: Final = "lightning.LightningDataModule"
_TRAINER: Final = "lightning.Trainer"
_ACCELERATOR: Final = "accelerate.Accelerator"
_PREPARED: Final = "accelerate.DataLoaderShard"
_LOADER: Final = library("torch.utils.data.DataLoader")

# For each method of a trainer, its stages: the step, the loader's name, and the keyword for it.
_STAGES: Final = {
    "fit": (("training", "train", "train_dataloaders"), ("validation", "val", "val_dataloaders")),
    "validate": (("validation", "val", "dataloaders"),),
    "test": (("test", "test", "dataloaders"),),
    "predict": (("predict", "predict", "dataloaders"),),
}
_FULL_PRECISION: Final = (None, 32, "32", "32-true")
_MIXED_PRECISION: Final = (16, "16", "16-mixed", "bf16", "bf16-mixed")
# With any other option, accelerate may leave things where they are.
_PLAIN_ACCELERATION: Final = words(
    """gradient_accumulation_steps mixed_precision log_with project_dir project_config
    kwargs_handlers split_batches step_scheduler_with_optimizer"""
)
_TRANSFER_HOOKS: Final = (
    "transfer_batch_to_device",
    "on_before_batch_transfer",
    "on_after_batch_transfer",
)


@raw_model(f"{_MODULE} {_DATA_MODULE}", "save_hyperparameters")
def _save_hyperparameters(frame: Frame, arguments: Arguments) -> Value:
    saved = Instance(frame.heap, library("types.SimpleNamespace"), frame.site)
    saved.slots[OPEN] = True
    if frame.function is not None and len(arguments.positional) == 1:
        names = [each.arg for each in annotations.parameters_of(frame.function)[1:]]
        saved.slots.update({name: frame.scope.slots.get(name, UNKNOWN) for name in names})
    attributes.set_attribute(frame, arguments.get(0), "hparams", saved)
    return None


@raw_model(_TRAINER, "__init__")
def _hold_options(frame: Frame, arguments: Arguments) -> Value:
    options = arguments.get(None, "accelerator"), arguments.get(None, "precision")
    is_plain = not {"plugins", "strategy"} & arguments.keywords.keys()
    attributes.set_attribute(frame, arguments.get(0), HELD, options if is_plain else UNKNOWN)
    return None


def _run_trainer(method: str, frame: Frame, arguments: Arguments) -> Value:
    trainer, module = arguments.get(0), arguments.get(1, "model")
    options = attributes.get_attribute(frame, trainer, HELD)
    accelerator, precision = iteration.unpack(frame, options, 2, None)
    is_followed = precision in (*_FULL_PRECISION, *_MIXED_PRECISION) and not arguments.is_open
    if type(module) is not Instance or not module.is_module or not is_followed:
        return frame.call_unknown(arguments)
    device = (
        CPU
        if accelerator == "cpu"
        else CHOSEN
        if accelerator in (None, "auto", "gpu", "cuda")
        else DEVICE
    )
    given = arguments.get(2, _STAGES[method][0][2])
    is_data_module = type(given) is Instance and library(_DATA_MODULE) in attributes.order_of(
        given.cls
    )
    data = given if is_data_module else arguments.get(None, "datamodule")
    for owner in (data, module):
        _call_hook(frame, owner, "prepare_data")
        _call_hook(frame, owner, "setup", method)
    _call_hook(frame, module, "configure_model")
    calls.call_method(frame, module, "to", device)
    attributes.store(frame, module, "device", device)
    run = frame.run
    before = run.autocast, run.tracks_gradients
    run.autocast |= precision in _MIXED_PRECISION
    # A callback may freeze or thaw anything.
    run.tracks_gradients, run.has_grafted = None, True
    try:
        _call_hook(frame, module, f"on_{method}_start")
        for at, (step, name, keyword) in enumerate(_STAGES[method]):
            loader = None if is_data_module else arguments.get(2 + at, keyword)
            loader = loader or _call_hook(frame, data or module, f"{name}_dataloader")
            _run_stage(frame, module, data, step, loader, device)
    finally:
        run.autocast, run.tracks_gradients = before
    calls.call_method(frame, module, "cpu")
    frame.escape((module,))
    attributes.store(frame, module, "device", DEVICE)
    return UNKNOWN


def _call_hook(frame: Frame, owner: Value, name: str, *given: Value) -> Value:
    """Calls the method if the program defines it, with as many arguments as it takes."""
    if type(owner) is not Instance or not calls.overrides(owner, name):
        return None
    hook = attributes.get_attribute(frame, owner, name)
    if (
        type(hook) is BoundMethod
        and type(hook.callee) is Function
        and not hook.callee.node.args.vararg
    ):
        given = given[: len(annotations.parameters_of(hook.callee)) - 1]
    return calls.call_with(frame, hook, *given)


def _run_stage(
    frame: Frame, module: Instance, data: Value, step: str, loader: Value, device: Device
) -> None:
    owners = [each for each in (module, data) if type(each) is Instance]
    if not _is_loader(loader) or any(calls.overrides(each, *_TRANSFER_HOOKS) for each in owners):
        return
    calls.call_method(frame, module, "train", step == "training")
    stage = "train" if step == "training" else step
    for hook in (f"on_{stage}_start", f"on_{stage}_epoch_start"):
        _call_hook(frame, module, hook)

    def run_step(batch: Value) -> None:
        placed = moved(frame, device, batch)
        _call_hook(frame, module, f"on_{stage}_batch_start", placed, FREE_INT)
        _call_hook(frame, module, f"{step}_step", placed, FREE_INT)

    loops.for_items(frame, iteration.items_of(frame, loader), run_step)
    _call_hook(frame, module, f"on_{stage}_epoch_end")


def _is_loader(value: Value) -> bool:
    return type(value) is Instance and _LOADER in attributes.order_of(value.cls)


@raw_model(_ACCELERATOR, "__init__")
def _choose_device(frame: Frame, arguments: Arguments) -> Value:
    is_plain = arguments.keywords.keys() <= _PLAIN_ACCELERATION and not arguments.is_open
    is_plain &= len(arguments.positional) == 1
    attributes.set_attribute(frame, arguments.get(0), "device", CHOSEN if is_plain else DEVICE)
    return None


@model(_ACCELERATOR, "prepare")
def _prepare(frame: Frame, accelerator: Value, *objects: Value) -> Value:
    """The precision is set outside the program, so the dtypes of weights become unknown."""
    frame.run.autocast = True
    device = as_device(attributes.get_attribute(frame, accelerator, "device"))
    prepared = tuple(_prepare_one(frame, each, device) for each in objects)
    return prepared[0] if len(prepared) == 1 else prepared


def _prepare_one(frame: Frame, value: Value, device: Device) -> Value:
    if _is_loader(value):
        shard = Instance(frame.heap, library(_PREPARED), frame.site)
        shard.slots[HELD] = value, device
        return shard
    frame.escape((value,))
    if type(value) is not Instance or not value.is_module:
        return UNKNOWN
    return calls.call_with(frame, library("torch.nn.Module.to"), value, device)


@model(_PREPARED, "__iter__", on=Instance)
def _shard_batches(frame: Frame, shard: Instance) -> Value:
    loader, device = iteration.unpack(frame, shard.slots.get(HELD, UNKNOWN), 2, None)
    batches, move = iteration.items_of(frame, loader), partial(moved, frame, as_device(device))
    if not isinstance(batches, Repeated):
        return UNKNOWN
    placed = Repeated(move(batches.element), batches.is_filled, first=move(batches.first))
    return List(frame.heap, placed, ITERATOR)


returns(_ACCELERATOR, "backward clip_grad_norm_ print log wait_for_everyone", UNKNOWN)
for _method in _STAGES:
    raw_model(_TRAINER, _method)(partial(_run_trainer, _method))
returns(_MODULE, "log log_dict print", None)
returns(_DATA_MODULE, "__init__", None)
