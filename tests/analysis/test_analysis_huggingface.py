"""The models of transformers, against the library itself with tiny checkpoints and a GPU."""

import os
import re
import subprocess
import sys
from unittest import mock

import pytest
from analysis_harness import (
    HERE,
    analyze,
    errors_in,
    marked,
    mend_torchvision,
    omissions,
    programs_in,
    run_with_gpu,
    surprises,
    untruths,
    write,
)

from typedtorch.analysis.models.frameworks.huggingface.architectures import ARCHITECTURES, AUTO

PROGRAMS = programs_in("huggingface")
SIZES = {
    **{"vocab_size": 20, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2},
    **{"intermediate_size": 8, "pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3},
}
FAMILIES = {
    **{name: {} for name in ("Bert", "Roberta", "XLMRoberta", "Electra", "GPT2")},
    **{name: {"num_key_value_heads": 2} for name in ("Llama", "Qwen2")},
    "Albert": {"embedding_size": 8},
    "DistilBert": {"hidden_dim": 8},
    "DebertaV2": {"pooler_hidden_size": 8},
    "T5": {"d_kv": 4, "d_ff": 8, "num_decoder_layers": 1, "decoder_start_token_id": 0},
    "Bart": {"decoder_layers": 1, "decoder_attention_heads": 2},
}
AUTO_FAMILIES = {
    "continuation": ("GPT2", "Llama"),
    "translation": ("T5", "Bart"),
    "sequences": ("DebertaV2", "Qwen2", "Roberta"),
}
PAIRS = [
    (each, family)
    for each in ARCHITECTURES
    for family in FAMILIES
    if each.name.startswith(family)
    or (each.family is AUTO and family in AUTO_FAMILIES.get(each.task, ("Bert", "DebertaV2")))
]
FIELDS = {"features": "last_hidden_state", "spans": "start_logits"}
# Lines 10, 11 and 19 raise for every model, and the others for some.
PROBES = """import torch
import transformers
model = transformers.{name}.from_pretrained(FOLDER, num_labels=2, dtype=torch.float32)
ids = torch.tensor([[2, 5, 6, 3]] * 3)
labels = torch.ones({labelled}, dtype=torch.long)
field = model(input_ids=ids, {targets}).{field}  # unsized
first = model(ids, {targets})[0]  # inexact
last = model(ids, {targets} return_dict=False)[-1]  # inexact
pooled = model(ids, {targets}).pooler_output  # inexact
model(input_ids=ids.float(), {targets})
model(input_ids=ids.tolist(), {targets})
field = model(ids.int(), attention_mask=ids.float(), {targets}).{field}  # inexact
field = model(ids[0], {targets}).{field}  # inexact
field = model(ids[:, None], {targets}).{field}  # inexact
model(ids, labels=labels.float())
model(ids, labels=labels.int())
model(ids, labels=labels.byte())
model.cuda()
model(ids, {targets})
model(ids.cuda(), labels=labels)
model(ids.cuda(), attention_mask=(ids > 2).long())
model(ids.cuda(), token_type_ids=ids * 0)
"""


@pytest.fixture(scope="module")
def offline():
    """Where it sees a GPU, transformers would look for kernels to download."""
    with mock.patch.dict(os.environ, USE_HUB_KERNELS="0", HF_HUB_OFFLINE="1"):
        yield


@pytest.fixture(scope="module")
def checkpoints(offline, tmp_path_factory):
    mend_torchvision()
    transformers = pytest.importorskip("transformers")
    folders = {family: str(tmp_path_factory.mktemp(family)) for family in FAMILIES}
    for family, sizes in FAMILIES.items():
        config = getattr(transformers, f"{family}Config")(**SIZES, **sizes)
        transformers.AutoModel.from_config(config).save_pretrained(folders[family])
    with open(f"{folders['Bert']}/vocab.txt", "w") as vocabulary:
        vocabulary.write("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\nb\nc\n")
    yield folders
    # accelerate would remember the GPU for later tests.
    pytest.importorskip("accelerate.state").AcceleratorState._reset_state(reset_partial_state=True)


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_tensor_is_known_and_every_error_is_found(name, checkpoints, tmp_path):
    path = write(tmp_path, PROGRAMS[name])
    folders = {"BERT": checkpoints["Bert"], "GPT2": checkpoints["GPT2"], "OUTPUT": str(tmp_path)}
    report, real = analyze(path), run_with_gpu(path, **folders)
    assert [*surprises(path, real), *untruths(path, report, real)] == []
    assert omissions(path, report, real) == []


@pytest.mark.parametrize(("each", "family"), PAIRS, ids=lambda part: getattr(part, "name", part))
def test_what_is_said_of_each_class_is_true(each, family, checkpoints, tmp_path):
    targets = {"features": "", "spans": "start_positions=labels, end_positions=labels,"}
    text = PROBES.format(
        name=each.name,
        labelled=(3,) if each.task in ("sequences", "spans") else (3, 4),
        targets=targets.get(each.task, "labels=labels,"),
        field=FIELDS.get(each.task, "logits"),
    )
    path = write(tmp_path, text)
    report, real = analyze(path), run_with_gpu(path, FOLDER=checkpoints[family])
    assert untruths(path, report, real) == []
    assert (6, "field") in real.tensors
    assert [each for each in omissions(path, report, real) if "inexact" in each] == []
    assert {10, 11, 19} <= {finding.chain[0].line for finding in errors_in(report)}


def test_each_mistake_of_the_example_is_real(checkpoints, tmp_path):
    text = (HERE.parents[1] / "examples" / "huggingface" / "fine_tuning.py").read_text()
    lines = marked(text, "error")
    text = text.replace("google-bert/bert-base-uncased", checkpoints["Bert"])
    path = write(tmp_path, text + "\n".join(re.findall(r"def (\w+\(\))", text)))
    assert {finding.chain[0].line for finding in analyze(path).findings} == lines
    assert run_with_gpu(path).errors.keys() == lines


@pytest.mark.parametrize(
    "loading",
    [
        "'gpt2', device_map='auto'",
        "'gpt2', quantization_config=settings",
        "'gpt2', trust_remote_code=True",
        "'gpt2', **settings",
        "'someone/gpt2-bnb-4bit'",
    ],
)
def test_a_model_that_may_place_itself_is_unknown(loading, tmp_path):
    text = """import torch, transformers
transformers.AutoModelForCausalLM.from_pretrained({})(torch.ones(1, 2).long().cuda())"""
    assert analyze(write(tmp_path, text.format("'gpt2'"))).findings
    assert not analyze(write(tmp_path, text.format(loading))).findings


def test_other_programs_do_not_pay_for_these_models(tmp_path):
    write(tmp_path, "import torch\ntorch.ones(2).sum()\n")
    script = f"""import sys
from typedtorch.analysis.analyzer import Analyzer
from typedtorch.analysis.project.project import Project
from typedtorch.settings import Settings
path = {str(tmp_path / "main.py")!r}
Analyzer(Project([path], Settings()), False).analyze(path)
sys.exit(any("huggingface" in name for name in sys.modules))"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
