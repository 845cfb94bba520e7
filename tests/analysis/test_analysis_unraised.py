"""Mistakes that raise nothing on a CPU.

A line marked `# bug` raises where there is a GPU, and one marked `# silent` gives wrong values.
"""

import pytest
import torch
from analysis_harness import HERE, analyze, marked, programs_in, run, run_with_gpu, write

# Model-written programs with the structure of publicly reported bugs, and their mended twins.
BUGS = {path.stem: path.read_text() for path in sorted(HERE.glob("devices/bugs/*.py"))}
DEVICES = programs_in("devices") | BUGS
SILENT = programs_in("silent")


def reported(path):
    return sorted({(each.chain[0].line, each.code) for each in analyze(path).findings})


@pytest.mark.parametrize("name", DEVICES)
def test_exactly_the_lines_that_raise_on_a_gpu_are_reported(name, tmp_path):
    path, lines = write(tmp_path, DEVICES[name]), marked(DEVICES[name], "bug")
    assert reported(path) == [(line, "torch-device") for line in sorted(lines)]
    assert run_with_gpu(path).errors.keys() == lines


@pytest.mark.parametrize("name", SILENT)
def test_exactly_the_silent_mistakes_are_reported(name, tmp_path):
    path, lines = write(tmp_path, SILENT[name]), marked(SILENT[name], "silent")
    assert reported(path) == [(line, "torch-lossy") for line in sorted(lines)]
    assert run(path).errors == {}


def test_typedtorchs_checkpoint_is_not_reported(tmp_path):
    text = SILENT["learning: a generator under a checkpoint"]
    assert (
        reported(write(tmp_path, text.replace("from torch.utils", "from typedtorch.utils"))) == []
    )


def test_two_gpus_are_apart(tmp_path):
    text = "import torch\nx = torch.ones(2, device='cuda:0')\nx + x.cuda()\nx + x.to('cuda:1')\n"
    assert reported(write(tmp_path, text)) == [(4, "torch-device")]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("count", [257, 258, 2049, 2050])
def test_positions_are_reported_exactly_if_some_are_rounded(count, dtype, tmp_path):
    positions = torch.arange(count)
    is_rounded = not positions.to(getattr(torch, dtype)).long().equal(positions)
    text = f"import torch\ntorch.arange({count}).to(torch.{dtype})\n"
    assert bool(reported(write(tmp_path, text))) == is_rounded


@pytest.mark.parametrize(
    "setup",
    [
        "from torch.cuda import FloatTensor",
        "FloatTensor = (torch.cuda if 1 else torch).FloatTensor",
    ],
)
@pytest.mark.parametrize("given", ["[1.0]", "[1.0], device=0"])
def test_a_class_from_torch_cuda_is_not_taken_for_one_of_the_cpu(setup, given, tmp_path):
    text = f"import torch\n{setup}\nFloatTensor({given}) + torch.ones(1).cuda()\n"
    assert reported(write(tmp_path, text)) == []


@pytest.mark.parametrize(
    ("gpus", "errors"), [([0], [(6, "torch-size")]), ([0, 1], []), ([0, 1, 2], [(6, "torch-size")])]
)
def test_each_of_several_gpus_gets_a_part_of_the_batch(gpus, errors, tmp_path):
    text = (
        "import torch\n\n\nclass Half(torch.nn.Module):\n    def forward(self, x):\n"
        f"        return x.view(3, 4)\ntorch.nn.DataParallel(Half(), {gpus})(torch.ones(6, 4))\n"
    )
    assert reported(write(tmp_path, text)) == errors


@pytest.mark.parametrize(("decorator", "errors"), [("", [(4, "torch-size")]), ("@numba.jit", [])])
def test_a_function_that_numba_compiles_takes_arrays(decorator, errors, tmp_path):
    text = f"import numba, torch\n{decorator}\ndef flip(x: torch.Tensor):\n    return x[::-1]\n"
    assert reported(write(tmp_path, text)) == errors
