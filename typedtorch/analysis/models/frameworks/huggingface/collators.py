"""The collators, which make one batch of a list of samples."""

from functools import partial, reduce
from typing import Final

from typedtorch.analysis.interpreter import calls, iteration
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.frameworks.huggingface.tokenizers import IDS, TOKENIZER, as_encoding
from typedtorch.analysis.models.python import dicts
from typedtorch.analysis.models.pytorch import torch_devices
from typedtorch.analysis.models.registry import library, model, raw_model, words
from typedtorch.analysis.values.atoms import (
    ANY_TEXT,
    NOTHING,
    UNKNOWN,
    Repeated,
    Value,
    is_text,
    kinds_of,
    members_of,
)
from typedtorch.analysis.values.containers import Dict, Entries, List
from typedtorch.analysis.values.joins import count_of, element_of, join_entries
from typedtorch.analysis.values.objects import Instance, Native
from typedtorch.analysis.values.tensors import ANY_TENSOR, Array, Tensor
from typedtorch.dtypes import DTypes
from typedtorch.rules.sizes import Dim, fresh_symbol
from typedtorch.rules.values import TensorValue

_OPTIONS: Final = words(
    """tokenizer padding max_length pad_to_multiple_of return_tensors label_pad_token_id model mlm
    mlm_probability"""
)
_PER_TOKEN: Final = ("input_ids", "attention_mask", "token_type_ids")
# These come through a round trip by way of Python's numbers as they are.
_KEPT: Final[DTypes] = frozenset({"int64", "float32"})
_LABELS: Final = ("label", "label_ids")


def _samples(frame: Frame, features: Value) -> tuple[Entries, Dim]:
    items = iteration.items_of(frame, features)
    kinds = (dicts.entries_of(frame, each) for each in members_of(element_of(frame.heap, items)))
    return reduce(partial(join_entries, frame.heap), kinds), count_of(items)


def _from_numbers(frame: Frame, value: Value, size: Dim) -> TensorValue:
    """What `torch.tensor` makes of a list of such values."""
    if not kinds_of(value) and type(value) is not List:
        return ANY_TENSOR
    rows = List(frame.heap, Repeated(value, True, size))
    made = calls.call_with(frame, library("torch.tensor"), rows)
    return (made.if_filled or made.facts) if type(made) is Tensor else ANY_TENSOR


def _with_labels(entries: Entries) -> Entries:
    """Labels go by three names in samples, and by one in a batch."""
    for name in _LABELS:
        if name in entries.optional:
            known = entries.known | {name: UNKNOWN, "labels": UNKNOWN}
            entries = Entries(known, entries.optional | {"labels"}, entries.rest, entries.rest_key)
        elif name in entries.known:
            entries = entries.with_entry("labels", entries.known[name]).without(name)
    return entries


def _pad(frame: Frame, features: Value) -> Entries:
    sample, size = _samples(frame, features)
    length = fresh_symbol("tokens")

    def pad(key: Value, value: Value) -> Value:
        if isinstance(value, Tensor | Array):
            dtypes, rank = value.facts.dtypes, value.facts.rank
            shape = (...,) if rank is None else (size, *[None] * rank)
            facts = TensorValue(dtypes if dtypes and dtypes <= _KEPT else None, shape)
        else:
            facts = _from_numbers(frame, value, size)
        if (facts.rank or 0) > 1:
            inner = (None,) * (len(facts.shape) - 2)
            facts = TensorValue(facts.dtypes, (size, length if key in _PER_TOKEN else None, *inner))
        return torch_devices.new_tensor(frame, facts)

    ids = sample.known.get("input_ids", UNKNOWN)
    given = {"input_ids": ids, "attention_mask": ids} | sample.known
    optional = sample.optional | (given.keys() - sample.known.keys())
    rest = NOTHING if sample.rest is NOTHING else pad(ANY_TEXT, UNKNOWN)
    known = {key: pad(key, value) for key, value in given.items()}
    return Entries(known, optional - {"input_ids", "attention_mask"}, rest, ANY_TEXT)


def _collate(kind: str, frame: Frame, arguments: Arguments) -> Value:
    entries = _pad(frame, arguments.get(0, "features"))
    labels, ids = entries.known.get("labels"), entries.known["input_ids"]
    if kind == "WithPadding":
        entries = _with_labels(entries)
    elif kind == "ForLanguageModeling" and type(ids) is Tensor:
        entries = entries.without("special_tokens_mask").with_entry("labels", ids.twin(frame.heap))
    elif type(labels) is Tensor and "labels" not in entries.optional:
        padded = torch_devices.new_tensor(frame, TensorValue(IDS, labels.facts.shape))
        entries = entries.with_entry("labels", padded)
    if kind == "ForSeq2Seq":
        added: dict[Value, Value] = dict.fromkeys({"labels", "decoder_input_ids"}, UNKNOWN)
        unsure = added.keys() - entries.known.keys()
        entries = Entries(added | entries.known, entries.optional | unsure, entries.rest, ANY_TEXT)
    return as_encoding(frame, entries)


def _build(kind: str, frame: Frame, options: Arguments) -> Value:
    tokenizer = options.get(0, "tokenizer")
    is_known = type(tokenizer) is Instance and tokenizer.cls is library(TOKENIZER)
    is_plain = options.keywords.keys() <= _OPTIONS and len(options.positional) <= 2
    if is_known and is_plain and options.get(None, "return_tensors", "pt") == "pt":
        return Native(partial(_collate, kind))
    return frame.unknown()


@raw_model(TOKENIZER, "pad")
def _pad_samples(frame: Frame, arguments: Arguments) -> Value:
    samples, is_plain = arguments.get(1), arguments.keywords.keys() <= _OPTIONS
    if type(samples) is List and is_plain and arguments.get(None, "return_tensors") == "pt":
        return as_encoding(frame, _pad(frame, samples))
    return frame.call_unknown(arguments)


@model("transformers", "default_data_collator")
def _stack(frame: Frame, features: Value) -> Value:
    """It leaves out texts and None, and makes a tensor of all else."""
    sample, size = _samples(frame, features)

    def stack(key: Value, value: Value) -> Value:
        if isinstance(value, Tensor | Array) and key != "label":
            rows = List(frame.heap, Repeated(value, True, size))
            return calls.call_with(frame, library("torch.utils.data.default_collate"), rows)
        facts = _from_numbers(frame, value, size)
        is_kept = facts.dtypes and (key not in _LABELS or facts.dtypes <= _KEPT)
        return torch_devices.new_tensor(frame, facts) if is_kept else Tensor(frame.heap, ANY_TENSOR)

    given = {key: each for key, each in sample.known.items() if each is not None}
    known = {key: stack(key, each) for key, each in given.items() if not is_text(each)}
    sure = (key for key in known if isinstance(given[key], Tensor | Array | List))
    numbers = (key for key in known if kinds_of(given[key]))
    optional = frozenset(known.keys() - ({*sure, *numbers} - sample.optional))
    rest = NOTHING if sample.rest is NOTHING else Tensor(frame.heap, ANY_TENSOR)
    return Dict(frame.heap, _with_labels(Entries(known, optional, rest, ANY_TEXT)))


@raw_model("transformers", "DefaultDataCollator")
def _build_default(frame: Frame, options: Arguments) -> Value:
    is_for_torch = options.get(0, "return_tensors", "pt") == "pt"
    return library("transformers.default_data_collator") if is_for_torch else UNKNOWN


for _kind in ("WithPadding", "ForLanguageModeling", "ForTokenClassification", "ForSeq2Seq"):
    raw_model("transformers", f"DataCollator{_kind}")(partial(_build, _kind))
