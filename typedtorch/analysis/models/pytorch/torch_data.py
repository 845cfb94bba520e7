"""Datasets, and the batches that a `DataLoader` makes of them."""

import re
from functools import partial
from typing import Final, cast

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.interpreter import attributes, calls, classes, iteration, subscripts
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.branches import for_each
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import device_checks, non_tensors, ranges
from typedtorch.analysis.models.pytorch import torch_generators
from typedtorch.analysis.models.registry import library, model, raw_model
from typedtorch.analysis.values import stand_ins
from typedtorch.analysis.values.atoms import (
    ANY_INT,
    ANY_TEXT,
    DEVICE,
    FREE_INT,
    NOTHING,
    UNKNOWN,
    Items,
    Library,
    Record,
    Repeated,
    Union,
    Unknown,
    Value,
    dim_of,
    is_text,
    kinds_of,
    members_of,
    number_of,
)
from typedtorch.analysis.values.containers import ITERATOR, Dict, List
from typedtorch.analysis.values.devices import CPU
from typedtorch.analysis.values.joins import count_of, element_of
from typedtorch.analysis.values.meanings import Holds
from typedtorch.analysis.values.objects import HELD, Class, Function, Instance
from typedtorch.analysis.values.tensors import LOCATION, REQUIRES_GRAD, Array, Tensor
from typedtorch.rules import sizes
from typedtorch.rules.sizes import Dim, fresh_symbol
from typedtorch.rules.values import ArrayValue, TensorValue

_DATA: Final = "torch.utils.data"
_LOADER: Final = f"{_DATA}.DataLoader"
# One symbol serves in all of a loader's passes, so that their calls can be told to be alike.
_ANY_SIZE: Final = "<any size>"
_COLLATED: Final = {"bool": "bool", "int": "int64", "float": "float64"}
_READING: Final = re.compile(
    r"open\(|imread\(|np\.|numpy|torchaudio|librosa|transform|tokeni[sz]er"
)
_PLACING: Final = re.compile(r"cuda\(|\.to\(|device ?=|torch\.load")
_LOADER_OPTIONS: Final[dict[str, tuple[int, Value]]] = {
    "dataset": (1, UNKNOWN),
    "batch_size": (2, 1),
    "<shuffle>": (3, None),
    "sampler": (4, None),
    "batch_sampler": (5, None),
    "collate_fn": (7, None),
    "num_workers": (6, 0),
    "pin_memory": (8, False),
    "drop_last": (9, False),
    "generator": (13, None),
}


@raw_model(f"{_DATA}.TensorDataset", "__init__")
def _hold_tensors(frame: Frame, arguments: Arguments) -> Value:
    tensors = UNKNOWN if arguments.is_open else arguments.positional[1:]
    attributes.set_attribute(frame, arguments.get(0), "tensors", tensors)
    non_tensors.check_dataset(frame, arguments.positional[1:])
    columns = [each for each in arguments if type(each) is Tensor and each.facts.rank]
    counts = [cast(Dim, each.facts.shape[0]) for each in columns]
    for column, count in zip(columns, counts, strict=True):
        if sizes.are_equal(counts[0], count) is False:
            found = f"{sizes.name_size(counts[0])} and {sizes.name_size(count)}"
            message = f"`TensorDataset` needs tensors of one length, but they have {found} rows"
            reporting.report(frame, "torch-size", message, [columns[0], column])
            break
    return None


@model(f"{_DATA}.TensorDataset", "__getitem__", on=Instance)
def _get_rows(frame: Frame, dataset: Instance, index: Value, /) -> Value:
    tensors = dataset.slots.get("tensors")
    if not isinstance(tensors, tuple):
        return frame.unknown()
    return tuple(subscripts.get_item(frame, tensor, index) for tensor in tensors)


@model(f"{_DATA}.TensorDataset", "__len__", on=Instance)
def _count_rows(frame: Frame, dataset: Instance) -> Value:
    tensors = dataset.slots.get("tensors", UNKNOWN)
    return iteration.length_of(frame, subscripts.get_item(frame, tensors, 0))


@model(f"{_DATA}.Subset", "__init__", on=Instance)
def _hold_subset(frame: Frame, subset: Instance, dataset: Value, indices: Value) -> None:
    attributes.store(frame, subset, "dataset", dataset)
    attributes.store(frame, subset, "indices", indices)


@model(f"{_DATA}.Subset", "__getitem__", on=Instance)
def _get_from_subset(frame: Frame, subset: Instance, index: Value, /) -> Value:
    inner = FREE_INT if kinds_of(index) else UNKNOWN
    sample = subscripts.get_item(frame, subset.slots.get("dataset", UNKNOWN), inner)
    ranges.forget_draws(sample)
    return sample


@model(f"{_DATA}.Subset", "__len__", on=Instance)
def _count_subset(frame: Frame, subset: Instance) -> Value:
    return iteration.length_of(frame, subset.slots.get("indices", UNKNOWN))


@model(_DATA, "random_split")
def _random_split(frame: Frame, dataset: Value, lengths: Value, generator: Value = None) -> Value:
    def subset(length: Value) -> Value:
        # Lengths that add up to 1 are fractions.
        indices = Repeated(FREE_INT, length=dim_of(length) if length not in (0, 1) else None)
        return calls.call_with(
            frame, library(f"{_DATA}.Subset"), dataset, List(frame.heap, indices)
        )

    torch_generators.check_sampling(frame, "`random_split`", generator, is_shuffled=True)
    items = iteration.items_of(frame, lengths)
    _check_split(frame, dataset, items)
    parts = tuple(map(subset, items)) if isinstance(items, tuple) else Repeated(subset(UNKNOWN))
    return List(frame.heap, parts)


def _check_split(frame: Frame, dataset: Value, lengths: Items) -> None:
    counts = list(map(dim_of, lengths)) if isinstance(lengths, tuple) else [None]
    total, whole = sizes.total(counts), dim_of(iteration.length_of(frame, dataset))
    if total != 1 and sizes.are_equal(total, whole) is False:
        found = f"add up to {sizes.name_size(whole)}, but their sum is {sizes.name_size(total)}"
        reporting.report(frame, "torch-size", f"`random_split` needs lengths that {found}")


@model(f"{_DATA}.ConcatDataset", "__init__", on=Instance)
def _hold_datasets(frame: Frame, joined: Instance, datasets: Value) -> None:
    attributes.store(
        frame, joined, "datasets", List(frame.heap, iteration.items_of(frame, datasets))
    )


@model(f"{_DATA}.ConcatDataset", "__getitem__", on=Instance)
def _get_from_any(frame: Frame, joined: Instance, index: Value, /) -> Value:
    dataset = subscripts.get_item(frame, joined.slots.get("datasets", UNKNOWN), FREE_INT)
    return subscripts.get_item(frame, dataset, FREE_INT)


@raw_model(_LOADER, "__init__")
def _hold_options(frame: Frame, arguments: Arguments) -> Value:
    for name, (position, default) in _LOADER_OPTIONS.items():
        value = arguments.get(position, name.strip("<>"), default)
        attributes.set_attribute(frame, arguments.get(0), name, value)
    attributes.set_attribute(frame, arguments.get(0), _ANY_SIZE, number_of(fresh_symbol("batch")))
    return None


def _sample(frame: Frame, dataset: Value, index: Value) -> Value:
    is_iterable = classes.is_instance(dataset, library(f"{_DATA}.IterableDataset"))
    if is_iterable:
        return element_of(frame.heap, iteration.items_of(frame, dataset))
    is_unsure = type(dataset) is Instance and calls.overrides(dataset, "__getitems__")
    return UNKNOWN if is_unsure else subscripts.get_item(frame, dataset, index)


def _sample_count(frame: Frame, loader: Instance) -> Dim:
    dataset = loader.slots.get("dataset")
    is_indexed = classes.is_instance(dataset, library(f"{_DATA}.IterableDataset")) is False
    sampler = loader.slots.get("sampler")
    if not is_indexed:
        return None
    return dim_of(iteration.length_of(frame, dataset if sampler is None else sampler))


@model(_LOADER, "__len__", on=Instance)
def _count_batches(frame: Frame, loader: Instance) -> Value:
    size, drops = dim_of(loader.slots.get("batch_size")), loader.slots.get("drop_last")
    if loader.slots.get("batch_sampler") is not None or type(drops) is not bool:
        return ANY_INT
    divide = sizes.floor_divide if drops else sizes.ceil_divide
    return number_of(divide(_sample_count(frame, loader), size))


@model(_LOADER, "__iter__", on=Instance)
def _batches(frame: Frame, loader: Instance) -> Value:
    """The last batch may be short, so the size of a batch in general is a symbol."""
    frame.run.training_steps += 1
    options = loader.slots
    is_shuffled = options.get("<shuffle>") is True
    torch_generators.check_sampling(frame, "`DataLoader`", options.get("generator"), is_shuffled)
    size, is_sampled = options.get("batch_size"), options.get("batch_sampler") is not None
    # A sampler of the program's own may give anything as an index.
    is_own = isinstance(options.get("sampler"), Instance | List | tuple)
    has_own_indices = is_own or (size is None and not is_sampled)
    sample = _sample(
        frame, options.get("dataset", UNKNOWN), UNKNOWN if has_own_indices else FREE_INT
    )
    if sample is NOTHING or not (is_sampled or kinds_of(size) or type(size) is Unknown):
        return List(frame.heap, Repeated(UNKNOWN), ITERATOR)
    is_placed = frame.run.is_reached and not frame.run.ambience.may_set_device
    batch = partial(_make_batch, frame, loader, sample, is_placed and _loads_to_cpu(loader, sample))
    count, any_size = _sample_count(frame, loader), dim_of(options.get(_ANY_SIZE))
    if is_sampled or type(size) is not int or size < 1:
        items = Repeated(batch(any_size))
    elif size == 1 or options.get("drop_last") is True or sizes.modulo(count, size) == 0:
        items = Repeated(batch(size), length=sizes.floor_divide(count, size))
    elif type(count) is int and count < size and options.get("drop_last") is False:
        items = Repeated(batch(count), length=1)
    else:
        is_counted = type(count) is int and options.get("drop_last") is False
        last = batch(sizes.modulo(count, size)) if is_counted else NOTHING
        items = Repeated(batch(any_size), is_counted, None, batch(size), last)
    return List(frame.heap, items, ITERATOR)


def _make_batch(frame: Frame, loader: Instance, sample: Value, is_on_cpu: bool, size: Dim) -> Value:
    collate = loader.slots.get("collate_fn")
    batch = _collate_with(frame, collate, sample, size)
    if loader.slots.get("pin_memory") is True:
        pinned = device_checks.first_on_gpu((batch,))
        repair = "move the batch after loading it"
        device_checks.require_cpu(frame, pinned, "`pin_memory` needs a batch", repair)
    return _on_cpu(frame, batch, collate is None) if is_on_cpu else batch


def _loads_to_cpu(loader: Instance, sample: Value) -> bool:
    """Workers and pinning need tensors on the CPU. Otherwise the dataset's own code has to say."""
    workers, datasets = loader.slots.get("num_workers"), members_of(loader.slots.get("dataset"))
    if (type(workers) is int and workers > 0) or loader.slots.get("pin_memory") is True:
        return True
    parts = sample if isinstance(sample, tuple) else ()
    has_cpu_part = any(type(part) is Tensor and part.device is CPU for part in parts)
    is_stacked = loader.slots.get("collate_fn") is None
    return is_stacked and all(_stays_on_cpu(each, has_cpu_part) for each in datasets)


def _stays_on_cpu(dataset: Value, has_cpu_part: bool) -> bool:
    """Data that it was merely handed could lie anywhere, unlike data that it reads or converts."""
    order = attributes.order_of(dataset.cls) if type(dataset) is Instance else ()
    own = (cls for cls in reversed(order) if isinstance(cls, Class))
    methods = (each for cls in own for each in cls.slots.values() if type(each) is Function)
    texts = [(each.name, each.code.text_of_code(each.node)) for each in methods]
    getter = dict(texts).get("__getitem__")
    if getter is None or any(_PLACING.search(text) for _, text in texts):
        return False
    return has_cpu_part or _READING.search(getter) is not None


def _on_cpu(frame: Frame, batch: Value, is_stacked: bool, is_field: bool = False) -> Value:
    """Puts on the CPU whatever is not known to be elsewhere."""
    heap, place = frame.heap, partial(_on_cpu, frame, is_stacked=is_stacked, is_field=True)
    match batch:
        case Unknown(stand_in=None):
            whole = stand_ins.placed(heap, batch, CPU, frame.site, is_stacked)
            return stand_ins.part_of(heap, whole, is_field) if is_field else whole
        case Tensor() if batch.device is DEVICE:
            batch = batch.twin(heap)
            batch.slots[LOCATION], batch.device_site = CPU, frame.site
        case List(items=tuple() as items):
            return List(heap, tuple(map(place, items)))
        case Dict(entries=entries) if entries.rest is NOTHING:
            return Dict(heap, entries.mapped(place))
        case tuple() if type(batch) is tuple:
            return tuple(map(place, batch))
    return batch


def _collate_with(frame: Frame, collate: Value, sample: Value, size: Dim) -> Value:
    if collate is None:
        return _collate(frame, size, sample)
    return calls.call_with(frame, collate, List(frame.heap, Repeated(sample, True, size)))


@model(_DATA, "default_collate")
def _default_collate(frame: Frame, batch: Value) -> Value:
    items = iteration.items_of(frame, batch)
    size = count_of(items)
    return _collate(frame, size, element_of(frame.heap, items))


def _collate(frame: Frame, size: Dim, sample: Value, is_field: bool = False) -> Value:
    """The texts in one field of a sequence become a tuple."""
    is_sequence = isinstance(sample, tuple | List)
    collate, heap = partial(_collate, frame, size, is_field=is_sequence), frame.heap
    if isinstance(sample, Tensor | Array):
        return _stacked(frame, size, sample)
    if kinds := kinds_of(sample):
        dtypes = frozenset(_COLLATED.get(kind, "complex64") for kind in kinds)
        return _stacked(frame, size, Array(ArrayValue(dtypes, ()), frame.site))
    if non_tensors.is_image(sample):
        non_tensors.require_tensor(frame, "a batch needs tensors, but a sample holds", sample)
    if is_text(sample):
        return Repeated(ANY_TEXT, True, size) if is_field else frame.unknown()
    match sample:
        case Record():
            return Record.of(map(collate, sample), sample.fields, sample.cls)
        case tuple() | List(items=tuple()):
            return List(heap, tuple(map(collate, _exact(sample))))
        case Dict(entries=entries) if entries.rest is NOTHING:
            return Dict(heap, entries.mapped(collate))
        case Instance(cls=Library()) if type(held := sample.slots.get(HELD)) is Dict:
            mapping = Instance(heap, sample.cls, frame.site)
            mapping.slots[HELD] = collate(held)
            return mapping
        case Union():
            return for_each(frame, sample.members, collate)
        case Unknown():
            return stand_ins.part_of(heap, sample, is_field=True)
    return frame.unknown()


def _exact(sequence: tuple[Value, ...] | List) -> tuple[Value, ...]:
    items = sequence.items if isinstance(sequence, List) else sequence
    return items if isinstance(items, tuple) else ()


def _stacked(frame: Frame, size: Dim, sample: Tensor | Array) -> Tensor:
    def batch_of(facts: TensorValue | ArrayValue) -> TensorValue:
        shape = facts.shape if facts.rank is None else (size, *facts.shape)
        return TensorValue(facts.dtypes, shape)

    batch = Tensor(frame.heap, batch_of(sample.facts), sample.dtype_site, frame.site)
    batch.is_no_scalar = True
    batch.if_filled = batch_of(sample.if_filled) if sample.if_filled else None
    if frame.run.is_reached:
        batch.slots |= {LOCATION: CPU, REQUIRES_GRAD: False}
        if isinstance(sample, Tensor):
            batch.slots |= {LOCATION: sample.device, REQUIRES_GRAD: sample.requires_grad}
            batch.meaning = sample.meaning if sample.holds is Holds.DRAWS else None
        batch.device_site = frame.site
    return batch
