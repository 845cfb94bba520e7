"""Pretrained models of text: how they are loaded, what they need, and what they compute."""

import re
from functools import partial
from typing import Final

from typedtorch.analysis.findings import reporting
from typedtorch.analysis.interpreter import classes
from typedtorch.analysis.interpreter.arguments import Arguments
from typedtorch.analysis.interpreter.frames import Frame
from typedtorch.analysis.models.checks import device_checks
from typedtorch.analysis.models.frameworks.huggingface.architectures import (
    ARCHITECTURES,
    AUTO,
    Architecture,
)
from typedtorch.analysis.models.frameworks.huggingface.outputs import as_output
from typedtorch.analysis.models.frameworks.huggingface.tokenizers import ENCODING, IDS
from typedtorch.analysis.models.pytorch import torch_devices
from typedtorch.analysis.models.registry import library, model, raw_model, returns, words
from typedtorch.analysis.values.atoms import (
    DEVICE,
    NOTHING,
    UNKNOWN,
    DType,
    Union,
    Value,
    dim_of,
    members_of,
)
from typedtorch.analysis.values.containers import List
from typedtorch.analysis.values.escape import WEIGHTS
from typedtorch.analysis.values.objects import Instance
from typedtorch.analysis.values.tensors import LOCATION, REQUIRES_GRAD, Tensor
from typedtorch.dtypes import FLOATS, DTypes
from typedtorch.rules.problems import name_dtypes
from typedtorch.rules.sizes import ANY_SHAPE, Dim, Shape, name_shape
from typedtorch.rules.values import TensorValue

NETWORK: Final = "transformers.<model>"
_ARCHITECTURE: Final = "<architecture>"
_LABEL_COUNT: Final = "<labels>"
# An unknown value in this cell says that it has children which are not known.
_LAYERS: Final = "<layers>"
_IS_INTACT: Final = "<intact>"
_BY_NAME: Final = {each.name: each for each in ARCHITECTURES}
_SQUEEZE: Final = "if each sample was tokenized as a batch of one, `.squeeze(0)` it"

_LOADING_OPTIONS: Final = words(
    """pretrained_model_name_or_path config cache_dir revision token use_auth_token force_download
    local_files_only subfolder use_safetensors from_tf num_labels id2label label2id problem_type
    ignore_mismatched_sizes output_attentions output_hidden_states return_dict use_cache
    pad_token_id hidden_dropout_prob attention_probs_dropout_prob classifier_dropout dropout
    attn_implementation dtype torch_dtype"""
)
# A checkpoint that was saved quantised is loaded onto a GPU, and its name usually says so.
_QUANTISED: Final = r"(?i)bnb|\dbit|int[48]|fp[48]|gptq|awq|quant|gpt-oss"
_TARGETS: Final = ("labels", "start_positions", "end_positions")
_UNLABELLED: Final = ("features", "spans")
INPUTS: Final = words("input_ids attention_mask") | {*_TARGETS}
_CALL_OPTIONS: Final = INPUTS | words(
    """token_type_ids position_ids decoder_input_ids decoder_attention_mask use_cache return_dict
    output_attentions output_hidden_states"""
)
_GENERATION_OPTIONS: Final = words(
    """inputs input_ids attention_mask token_type_ids max_length max_new_tokens min_length
    min_new_tokens do_sample num_beams temperature top_k top_p repetition_penalty length_penalty
    no_repeat_ngram_size num_return_sequences early_stopping pad_token_id eos_token_id bos_token_id
    forced_bos_token_id decoder_start_token_id use_cache"""
)
_INDICES: Final[DTypes] = frozenset({"int64", "int32"})
_FULL: Final[DTypes] = frozenset({"float32"})
_CLASS_INDICES: Final[DTypes] = frozenset({"int64", "uint8"})


def _load(architecture: Architecture, frame: Frame, arguments: Arguments) -> Value:
    name = arguments.get(0, "pretrained_model_name_or_path")
    is_plain = arguments.keywords.keys() <= _LOADING_OPTIONS and len(arguments.positional) < 2
    if arguments.is_open or not is_plain or (type(name) is str and re.search(_QUANTISED, name)):
        return frame.call_unknown(arguments)
    asked = arguments.get(None, "dtype") or arguments.get(None, "torch_dtype")
    weights = torch_devices.new_tensor(
        frame, TensorValue((asked.dtypes if type(asked) is DType else None) or FLOATS)
    )
    weights.is_parameter = weights.is_leaf = True
    if frame.run.is_reached:
        weights.slots[REQUIRES_GRAD] = True
    network = classes.allocate(frame, library(NETWORK))
    network.slots.update({WEIGHTS: weights, _LAYERS: UNKNOWN, _IS_INTACT: True, "training": False})
    is_counted = not {"config", "id2label"} & arguments.keywords.keys()
    network.slots[_LABEL_COUNT] = arguments.get(None, "num_labels") if is_counted else None
    network.slots[_ARCHITECTURE] = architecture.name
    frame.run.hazards += 1
    return network


def _build(architecture: Architecture, frame: Frame, arguments: Arguments) -> Value:
    if len(list(arguments)) != 1:
        return frame.call_unknown(arguments)
    network = _load(architecture, frame, arguments)
    if type(network) is Instance:
        network.slots["training"] = True
    return network


@raw_model(NETWORK, "__getattr__ apply children named_children modules named_modules get_submodule")
def _reach_inside(frame: Frame, arguments: Arguments) -> Value:
    """Through a part, the program may freeze, move or replace anything."""
    if type(network := arguments.get(0)) is not Instance:
        return frame.call_unknown(arguments)
    if type(weights := network.slots.get(WEIGHTS)) is Tensor:
        weights.set(frame.heap, LOCATION, DEVICE)
        weights.set(frame.heap, REQUIRES_GRAD, UNKNOWN)
    frame.heap.write(network, _IS_INTACT, False)
    return frame.call_unknown(arguments.rest())


@model(NETWORK, "device", on=Instance, kind="property")
def _device(frame: Frame, network: Instance) -> Value:
    weights = network.slots.get(WEIGHTS)
    return weights.device if type(weights) is Tensor else DEVICE


class _Call:
    """One call of a model's `forward`."""

    def __init__(
        self, frame: Frame, network: Instance, architecture: Architecture, given: Arguments
    ) -> None:
        held = network.slots.get(WEIGHTS)
        weights = held if type(held) is Tensor else Tensor(frame.heap, TensorValue())
        self._frame, self._given, self._weights = frame, given, weights
        self._title = f"`{architecture.name}`"
        self._family, self._task = architecture.family, architecture.task
        self._is_intact = _is_intact(network)
        self._label_count = dim_of(network.slots.get(_LABEL_COUNT))
        self._ids = given.get(0, "input_ids")

    def takes_text(self) -> bool:
        """`AutoModel` may also give a model of images or sound."""
        if self._family is not AUTO or self._task != "features" or not self._given.positional:
            return True
        return type(self._ids) is Tensor and (self._ids.facts.dtypes or FLOATS) <= _INDICES

    def check(self) -> None:
        frame, ids = self._frame, self._ids
        if self._is_intact:
            self._check_ids(ids)
            self._check_labels(self._given.keywords.get("labels"))
        for name in ("input_ids", *self._family.stays):
            if name == "labels" and self._task in _UNLABELLED:
                continue
            value = ids if name == "input_ids" else self._given.keywords.get(name)
            device_checks.require_beside(frame, self._title, f"`{name}`", value, self._weights)

    def _check_ids(self, ids: Value) -> None:
        if type(ids) is List:
            self._refuse("a tensor", "input_ids", 'a list; pass `return_tensors="pt"`')
        elif type(ids) is Instance and ids.cls is library(ENCODING):
            self._refuse("a tensor", "input_ids", "a whole encoding; unpack it with `**`")
        elif type(ids) is Tensor and not self._lacks(ids, _INDICES, "input_ids"):
            facts = ids.if_filled or ids.facts
            if self._family.needs_matrix and facts.rank not in (2, None):
                repair = "add a batch with `.unsqueeze(0)`" if facts.rank == 1 else _SQUEEZE
                found = f"has shape {name_shape(facts.shape)}; {repair}"
                message = f"{self._title} needs rank 2, but `input_ids` {found}"
                reporting.report(self._frame, "torch-rank", message, [ids])

    def _check_labels(self, labels: Value) -> None:
        if type(labels) is not Tensor:
            return
        # Other labels than class indices have a column for each class, or stand for a regression.
        has_classes = type(self._label_count) is int and self._label_count > 1
        is_single = self._family.picks_loss and has_classes and labels.facts.rank == 1
        if is_single if self._task == "sequences" else self._task not in _UNLABELLED:
            self._lacks(labels, _CLASS_INDICES, "labels")

    def _lacks(self, tensor: Tensor, accepted: DTypes, name: str) -> bool:
        dtypes = (tensor.if_filled or tensor.facts).dtypes
        if not dtypes or not dtypes.isdisjoint(accepted):
            return False
        self._refuse("Int64", name, f"{name_dtypes(dtypes)}; convert it with `.long()`", tensor)
        return True

    def _refuse(self, need: str, name: str, found: str, *operands: Tensor) -> None:
        message = f"{self._title} needs {need}, but `{name}` is {found}"
        reporting.report(self._frame, "torch-dtype", message, operands)

    def output(self) -> Value:
        given, task = self._given, self._task
        fields: dict[str, Value] = {name: self._computed(shape) for name, shape in self._shapes()}
        first = tuple(fields.values())
        if task == "features" and self._family is AUTO:
            first = (self._computed(ANY_SHAPE),)
            fields["pooler_output"] = Union((self._computed(ANY_SHAPE), None))
        if task != "features":
            targets = members_of(given.get(None, _TARGETS[task == "spans"]))
            loss = self._computed(() if self._is_intact else ANY_SHAPE)
            if targets == (None,):
                fields["loss"] = None
            elif all(type(each) is Tensor for each in targets):
                fields["loss"], first = loss, (loss, *first)
            else:
                fields["loss"], first = Union((loss, None)), (self._computed(ANY_SHAPE),)
        return as_output(self._frame, fields, first, given.get(None, "return_dict"))

    def _shapes(self) -> list[tuple[str, Shape]]:
        family, task = self._family, self._task
        facts = self._ids.facts if type(self._ids) is Tensor else TensorValue()
        is_ranked = facts.rank == 2 or family.needs_matrix
        sizes: list[Dim] = [None if size is ... else size for size in facts.shape]
        batch, length = sizes if facts.rank == 2 else (None, None)
        length = length if family.keeps_length else None
        by_task: dict[str, dict[str, Shape]] = {
            "features": {"last_hidden_state": (batch, length, None)},
            "sequences": {"logits": (batch, self._label_count)},
            "tokens": {"logits": (batch, length, self._label_count)},
            "spans": dict.fromkeys(("start_logits", "end_logits"), (batch, length)),
        }
        shapes = by_task.get(task, {"logits": (batch, length, None)})
        if task == "features" and family.has_pooler:
            shapes["pooler_output"] = (batch, None)
        is_known = is_ranked and self._is_intact and not self._given.is_open
        return [(name, shape if is_known else ANY_SHAPE) for name, shape in shapes.items()]

    def _computed(self, shape: Shape) -> Tensor:
        """Some models widen what they return, so only full precision is sure to be kept."""
        frame, weights, run = self._frame, self._weights, self._frame.run
        is_kept = weights.facts.dtypes == _FULL and self._is_intact and not run.autocast
        dtypes = weights.facts.dtypes if is_kept else FLOATS
        tensor = Tensor(frame.heap, TensorValue(dtypes, shape), frame.site, frame.site)
        if run.is_reached:
            flag = weights.requires_grad if run.tracks_gradients else UNKNOWN
            is_off = run.tracks_gradients is False
            tensor.slots[REQUIRES_GRAD] = False if is_off else flag if self._is_intact else UNKNOWN
            tensor.slots[LOCATION], tensor.device_site = weights.device, weights.device_site
        return tensor


def _is_intact(network: Instance) -> bool:
    """An attribute that the program has set may be a new part."""
    is_extended = any(name[0] != "<" and name != "training" for name in network.slots)
    return network.slots.get(_IS_INTACT) is True and not is_extended


@raw_model(NETWORK, "forward")
def _forward(frame: Frame, arguments: Arguments) -> Value:
    network, given = arguments.get(0), arguments.rest()
    name = network.slots.get(_ARCHITECTURE) if type(network) is Instance else None
    is_plain = given.keywords.keys() <= _CALL_OPTIONS and len(given.positional) <= 3
    is_plain &= given.more is NOTHING
    if type(network) is not Instance or type(name) is not str or not is_plain:
        return frame.call_unknown(given)
    call = _Call(frame, network, _BY_NAME[name], given)
    if not call.takes_text():
        return frame.call_unknown(given)
    failures = frame.run.failures
    call.check()
    frame.run.hazards += 1
    return call.output() if frame.run.failures == failures else frame.unknown()


@raw_model(NETWORK, "generate")
def _generate(frame: Frame, arguments: Arguments) -> Value:
    """Some releases move the prompt to the model, so it may lie anywhere."""
    network, prompt = arguments.get(0), arguments.get(1, "input_ids")
    is_plain = arguments.keywords.keys() <= _GENERATION_OPTIONS and len(arguments.positional) < 3
    if (
        type(network) is not Instance
        or not _is_intact(network)
        or arguments.is_open
        or not is_plain
    ):
        return frame.call_unknown(arguments.rest())
    frame.run.hazards += 1
    tokens = Tensor(frame.heap, TensorValue(IDS, (None, None)), frame.site, frame.site)
    if type(prompt) is Tensor and prompt.device is _device(frame, network):
        tokens.slots |= {LOCATION: prompt.device, REQUIRES_GRAD: False}
        tokens.device_site = prompt.device_site
    return tokens


for _architecture in ARCHITECTURES:
    _class = f"transformers.{_architecture.name}"
    raw_model(_class, "from_pretrained")(partial(_load, _architecture))
    if _architecture.family is AUTO:
        raw_model(_class, "from_config")(partial(_build, _architecture))
    else:
        raw_model("transformers", _architecture.name)(partial(_build, _architecture))
returns(
    NETWORK, "save_pretrained push_to_hub num_parameters gradient_checkpointing_enable", UNKNOWN
)
raw_model(NETWORK, "config name_or_path", kind="property")(lambda frame, given: UNKNOWN)
