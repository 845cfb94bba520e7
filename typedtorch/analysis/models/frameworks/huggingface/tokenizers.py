"""Tokenizers, and the `BatchEncoding` that they give."""

from functools import partial
from typing import Final

from typedtorch.analysis.interpreter import calls, subscripts
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.python import dicts
from typedtorch.analysis.models.pytorch import torch_devices
from typedtorch.analysis.models.registry import library, model, raw_model, words
from typedtorch.analysis.values.atoms import (
    FREE_INT,
    UNKNOWN,
    Repeated,
    Value,
    dim_of,
    is_text,
)
from typedtorch.analysis.values.containers import Dict, Entries, List
from typedtorch.analysis.values.devices import as_device
from typedtorch.analysis.values.joins import count_of, element_of
from typedtorch.analysis.values.meanings import Holds, Meaning
from typedtorch.analysis.values.objects import HELD, Instance
from typedtorch.analysis.values.tensors import Array, Tensor
from typedtorch.dtypes import DTypes
from typedtorch.rules.sizes import Dim, fresh_symbol
from typedtorch.rules.values import ArrayValue, TensorValue

# Classes of our own, since the checkpoint decides which of the library's an object is of.
TOKENIZER: Final = "transformers.<tokenizer>"
ENCODING: Final = "transformers.<encoding>"
IDS: Final[DTypes] = frozenset({"int64"})

_FAMILIES: Final = words(
    "Auto Albert Bart Bert DebertaV2 DistilBert Electra GPT2 Llama Qwen2 Roberta T5 XLMRoberta"
)
_OPTIONS: Final = words(
    """text text_pair add_special_tokens padding truncation max_length pad_to_multiple_of
    padding_side pad_to_max_length return_tensors return_attention_mask return_token_type_ids
    is_split_into_words return_offsets_mapping return_special_tokens_mask verbose"""
)
# The option that asks for each further entry, and whether it is there if nothing is said.
_ENTRIES: Final[dict[str, tuple[str, Value]]] = {
    "token_type_ids": ("return_token_type_ids", UNKNOWN),
    "attention_mask": ("return_attention_mask", True),
    "special_tokens_mask": ("return_special_tokens_mask", False),
    "offset_mapping": ("return_offsets_mapping", False),
}
_READERS: Final = words(
    "tokens word_ids sequence_ids char_to_token token_to_chars token_to_word word_to_tokens"
)


def _load(frame: Frame, arguments: Arguments) -> Value:
    if arguments.get(None, "trust_remote_code") or "model_input_names" in arguments.keywords:
        return frame.call_unknown(arguments)
    frame.run.hazards += 1
    return Instance(frame.heap, library(TOKENIZER), frame.site)


def as_encoding(frame: Frame, entries: Entries) -> Instance:
    encoding = Instance(frame.heap, library(ENCODING), frame.site)
    encoding.slots[HELD] = Dict(frame.heap, entries)
    return encoding


@raw_model(TOKENIZER, "__call__ batch_encode_plus")
def _tokenize(frame: Frame, arguments: Arguments) -> Value:
    if not _is_understood(arguments):
        return frame.unknown()
    make = partial(_tokens, frame, arguments, _length(arguments))
    known: dict[Value, Value] = {"input_ids": make()}
    optional = set()
    for key, (option, default) in _ENTRIES.items():
        asked = arguments.get(None, option)
        is_there = default if asked is None else asked
        if is_there is not False:
            known[key] = UNKNOWN if key == "offset_mapping" else make()
            optional |= set() if is_there is True else {key}
    if type(mask := known.get("attention_mask")) is Tensor:
        mask.meaning = Meaning(Holds.FLAGS)
    return as_encoding(frame, Entries(known, frozenset(optional)))


# Only transformers 4 has the methods that end in `_plus`.
@raw_model(TOKENIZER, "encode_plus")
def _tokenize_one(frame: Frame, arguments: Arguments) -> Value:
    """Releases differ on whether a list holds the words of one text, or several texts."""
    if not _is_understood(arguments):
        return frame.unknown()
    keywords = arguments.keywords | {"is_split_into_words": UNKNOWN}
    return _tokenize(frame, Arguments(arguments.positional, keywords))


@raw_model(TOKENIZER, "encode")
def _encode(frame: Frame, arguments: Arguments) -> Value:
    return subscripts.get_item(frame, _tokenize_one(frame, arguments), "input_ids")


def _is_understood(arguments: Arguments) -> bool:
    is_plain = not arguments.is_open and len(arguments.positional) <= 3
    return is_plain and arguments.keywords.keys() <= _OPTIONS


def _length(arguments: Arguments) -> Dim:
    option = partial(arguments.get, None)
    is_fixed = option("padding") == "max_length" and option("truncation") in (True, "longest_first")
    fixed = dim_of(option("max_length")) if is_fixed and not option("pad_to_multiple_of") else None
    return fresh_symbol("tokens") if fixed is None else fixed


def _tokens(frame: Frame, arguments: Arguments, length: Dim) -> Value:
    text, kind = arguments.get(1, "text"), arguments.get(None, "return_tensors")
    items = text.items if type(text) is List else text
    is_batch = (
        isinstance(items, tuple | Repeated)
        and arguments.get(None, "is_split_into_words", False) is False
        and is_text(element_of(frame.heap, items))
    )
    count = count_of(items) if is_batch and isinstance(items, tuple | Repeated) else None
    count = 1 if is_text(text) else count
    if kind == "pt":
        return torch_devices.new_tensor(frame, TensorValue(IDS, (count, length)))
    if kind == "np" and arguments.get(None, "padding") in (True, "longest", "max_length"):
        return Array(ArrayValue(None, (count, length)), frame.site)
    if kind is not None:
        return UNKNOWN
    row = List(frame.heap, Repeated(FREE_INT, length=length if type(length) is int else None))
    rows = Repeated(row, length=count) if is_batch else Repeated(UNKNOWN)
    return row if is_text(text) else List(frame.heap, rows)


@model(ENCODING, "to", on=Instance)
def _move(frame: Frame, encoding: Instance, device: Value, non_blocking: Value = False) -> Value:
    """Unlike a tensor, it is moved in place."""

    def move(value: Value) -> Value:
        if type(value) is Tensor:
            return calls.call_method(frame, value, "to", as_device(device))
        return value if isinstance(value, List | Array) else UNKNOWN

    if type(held := encoding.slots.get(HELD)) is Dict:
        held.replace(frame.heap, held.entries.mapped(move))
    return encoding


@model(ENCODING, "__getattr__", on=Instance)
def _get_entry(frame: Frame, encoding: Instance, name: Value, /) -> Value:
    held = encoding.slots.get(HELD)
    if type(held) is Dict and name in held.entries.known:
        return dicts.get_item(frame, held, name)
    return frame.unknown() if name in _READERS else frame.call_unknown((held,))


def _as_dict(method: str, frame: Frame, arguments: Arguments) -> Value:
    encoding = arguments.get(0)
    held = encoding.slots.get(HELD) if type(encoding) is Instance else None
    # A number or a slice picks texts.
    if type(held) is not Dict or (method == "__getitem__" and not is_text(arguments.get(1))):
        return frame.unknown()
    return calls.call(frame, library(f"builtins.dict.{method}"), arguments.rest().after(held))


for _family in _FAMILIES:
    for _class in (f"{_family}Tokenizer", f"{_family}TokenizerFast"):
        raw_model(f"transformers.{_class}", "from_pretrained")(_load)
for _method in words(
    """__getitem__ __setitem__ __delitem__ __contains__ __iter__ __len__ get pop setdefault update
    keys values items"""
):
    raw_model(ENCODING, _method)(partial(_as_dict, _method))
