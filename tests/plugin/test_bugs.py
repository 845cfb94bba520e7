"""Model-written reproductions of publicly reported bugs. `broken()` fails on the `# bug` line."""

import csv
import re
import runpy
from pathlib import Path

import pytest
import torch
from plugin_harness import errors_of, messages_of

BUGS = Path(__file__).parent / "bugs"
with (BUGS / "index.tsv").open() as index:
    CASES = list(csv.DictReader(index, delimiter="\t"))

# The rank depends on the data.
OUT_OF_REACH = {"case_58_len_after_squeeze.py"}
if torch.__version__ >= "2.14":
    # torch now declares that this runs on CUDA.
    OUT_OF_REACH.add("case_54_fft_of_bf16.py")

# For a bug that crosses a boundary: what to annotate there.
BOUNDARIES = {
    "case_13_uint8_image_into_conv.py": ("x: torch.Tensor", "x: Tensor[Float]"),
    "case_16_dataset_div255_double.py": ("-> torch.Tensor", "-> Tensor[Float64]"),
    "case_24_embedding_float_dummy_input.py": ("tokens: torch.Tensor", "tokens: Tensor[Int64]"),
    "case_38_one_minus_mask_in_helper.py": ("keep: torch.Tensor", "keep: Tensor[Int]"),
    "case_41_invert_float_mask_forward.py": ("live: torch.Tensor", "live: Tensor[Bool]"),
    "case_64_dot_of_rows.py": (": torch.Tensor", ": Tensor[Float, Rank1]"),
}
IMPORTS = "import torch; from typedtorch import Bool, Float, Float64, Int, Int64, Rank1, Tensor\n"

pytestmark = pytest.mark.filterwarnings("ignore")


def bug_line(name):
    lines = (BUGS / name).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith("# bug"))


@pytest.fixture(scope="module")
def messages(check):
    return messages_of(check(BUGS.glob("*.py"), "--enable-error-code=torch-lossy"))


@pytest.fixture(scope="module")
def errors_with_boundaries(check, tmp_path_factory):
    folder = tmp_path_factory.mktemp("boundaries")
    for name, (bare, annotated) in BOUNDARIES.items():
        source = (BUGS / name).read_text().replace("import torch\n", IMPORTS, 1)
        (folder / name).write_text(source.replace(bare, annotated))
    return errors_of(check(folder.glob("*.py")))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_the_bug_and_nothing_else_is_reported(case, messages):
    """An op that fails in a helper is reported there, and a note names the call."""
    name = case["file"]
    errors = [m for m in messages if (m.file, m.kind) == (name, "error")]
    calls = (
        re.fullmatch(r"line (\d+): reached from this call", m.text)
        for m in messages
        if m.file == name
    )
    lines = [error.line for error in errors] + [int(call[1]) for call in calls if call]
    if name in OUT_OF_REACH:
        assert errors == []
    else:
        assert len({error.line for error in errors}) == 1 and lines[-1] == bug_line(name)
        assert {error.code == "torch-lossy" for error in errors} == {case["kind"] == "silent"}


@pytest.mark.parametrize("name", BOUNDARIES)
def test_one_annotation_moves_the_error_to_the_boundary(name, errors_with_boundaries):
    assert {line for file, line, _ in errors_with_boundaries if file == name} == {bug_line(name)}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_the_case_behaves_as_listed(case):
    program = runpy.run_path(str(BUGS / case["file"]))
    program["fixed"]()
    if case["kind"] == "silent":
        assert repr(program["broken"]()) != repr(program["fixed"]())
    else:
        with pytest.raises((RuntimeError, TypeError, IndexError, ValueError)):
            program["broken"]()
