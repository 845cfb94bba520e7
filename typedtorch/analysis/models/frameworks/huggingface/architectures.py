"""What is true of each class of model, in every release that was tried and for every checkpoint."""

from typing import Final, NamedTuple


class Family(NamedTuple):
    """The defaults are all that can be said of a model whose checkpoint picks its class."""

    needs_matrix: bool = False
    keeps_length: bool = False
    has_pooler: bool = False
    # The inputs that its classifiers do not move to their own device, besides `input_ids`.
    stays: tuple[str, ...] = ()
    # Whether its classifier of sequences picks a loss by the dtype of the labels.
    picks_loss: bool = False


class Architecture(NamedTuple):
    name: str
    family: Family
    task: str


AUTO: Final = Family()
_BERT: Final = Family(True, True, True, ("token_type_ids", "labels"), True)
_ROBERTA: Final = _BERT._replace(stays=("token_type_ids",))
_DECODER: Final = Family(keeps_length=True, picks_loss=True)

_HEADS: Final = {
    "ForSequenceClassification": "sequences",
    "ForTokenClassification": "tokens",
    "ForMaskedLM": "masks",
    "ForQuestionAnswering": "spans",
}
_ENCODERS: Final = {"Model": "features"} | _HEADS
_DECODERS: Final = {"Model": "features", "ForSequenceClassification": "sequences"}
_CLASSES: Final = (
    ("AutoModel", AUTO, {"": "features"} | _HEADS),
    ("AutoModel", AUTO, {"ForCausalLM": "continuation", "ForSeq2SeqLM": "translation"}),
    ("Bert Albert", _BERT, _ENCODERS),
    ("Roberta XLMRoberta", _ROBERTA, _ENCODERS),
    ("Electra", _BERT._replace(has_pooler=False), _ENCODERS),
    ("DistilBert", _DECODER._replace(stays=("labels",)), _ENCODERS),
    ("DebertaV2", Family(keeps_length=True, stays=("attention_mask",)), _ENCODERS),
    ("Llama Qwen2", _DECODER, _DECODERS | {"ForCausalLM": "continuation"}),
    ("GPT2", _DECODER, _DECODERS | {"LMHeadModel": "continuation"}),
    ("T5", Family(needs_matrix=True), {"ForConditionalGeneration": "translation"}),
    ("Bart", Family(), {"ForConditionalGeneration": "translation"}),
)
ARCHITECTURES: Final = [
    Architecture(prefix + head, family, task)
    for prefixes, family, heads in _CLASSES
    for prefix in prefixes.split()
    for head, task in heads.items()
]
