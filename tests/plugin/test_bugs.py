"""Model-written reproductions of publicly reported bugs. `broken()` fails on the `# bug` line."""

import csv
import runpy
from pathlib import Path

import pytest
import torch
from plugin_harness import errors_of

BUGS = Path(__file__).parent / "bugs"
with (BUGS / "index.tsv").open() as index:
    CASES = list(csv.DictReader(index, delimiter="\t"))

# The rank depends on the data.
OUT_OF_REACH = {"case_58_len_after_squeeze.py"}
# The helper's bare `Tensor` parameters hide the narrow dtype.
LOSSY_OUT_OF_REACH = {"case_67_psnr_uint8_wraps.py"}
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
    "case_64_dot_of_rows.py": ("query: torch.Tensor", "query: Tensor[Float, Rank1]"),
}
IMPORTS = "import torch; from typedtorch import Bool, Float, Float64, Int, Int64, Rank1, Tensor\n"

pytestmark = pytest.mark.filterwarnings("ignore")


def bug_line(name):
    lines = (BUGS / name).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith("# bug"))


def reported_lines(errors, name, lossy=False):
    return {
        line for file, line, code in errors if file == name and (lossy or code != "torch-lossy")
    }


@pytest.fixture(scope="module")
def errors(check):
    return errors_of(check("--enable-error-code=torch-lossy", *BUGS.glob("*.py")))


@pytest.fixture(scope="module")
def errors_with_boundaries(check, tmp_path_factory):
    folder = tmp_path_factory.mktemp("boundaries")
    for name, (bare, annotated) in BOUNDARIES.items():
        source = (BUGS / name).read_text().replace("import torch\n", IMPORTS, 1)
        (folder / name).write_text(source.replace(bare, annotated))
    return errors_of(check(*folder.glob("*.py")))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_the_bug_and_nothing_else_is_reported(case, errors):
    name = case["file"]
    is_silent = case["kind"] == "silent"
    is_found = name not in OUT_OF_REACH | LOSSY_OUT_OF_REACH | set(BOUNDARIES)
    assert reported_lines(errors, name, lossy=True) == ({bug_line(name)} if is_found else set())
    assert bool(reported_lines(errors, name)) == (is_found and not is_silent)


@pytest.mark.parametrize("name", BOUNDARIES)
def test_one_annotation_reveals_a_bug_that_crosses_a_boundary(name, errors_with_boundaries):
    assert reported_lines(errors_with_boundaries, name) == {bug_line(name)}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_the_case_behaves_as_listed(case):
    program = runpy.run_path(str(BUGS / case["file"]))
    program["fixed"]()
    if case["kind"] == "silent":
        assert repr(program["broken"]()) != repr(program["fixed"]())
    else:
        with pytest.raises((RuntimeError, TypeError, IndexError, ValueError)):
            program["broken"]()
