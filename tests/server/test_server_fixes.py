import pytest

HEAD = """\
import torch
import torch.nn.functional as F
from torch import nn
x, n, mask = torch.rand(2, 3), torch.arange(2), torch.rand(2, 3) > 0.5
"""


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("n.mean()", "n.float().mean()"),
        ("(n + 1).softmax(0)", "((n + 1).float()).softmax(0)"),
        ("torch.mean(n * 2)", "torch.mean((n * 2).float())"),
        ("F.cross_entropy(x, target=n.int())", "F.cross_entropy(x, target=n.int().long())"),
        ("x.masked_fill(x, 0)", "x.masked_fill(x.bool(), 0)"),
        ("x.masked_fill_(x, 0)", "x.masked_fill_(x.bool(), 0)"),
        ("nn.Linear(3, 1)(x.double())", "nn.Linear(3, 1)(x.double().float())"),
        ("x * (1 - mask)", "x * (~mask)"),
        ("1 - (x > 0)", "~(x > 0)"),
        ("1.0 - mask", "1.0 - mask.float()"),
        ("torch.cat([x.sum(), x.mean()])", "torch.stack([x.sum(), x.mean()])"),
    ],
)
def test_the_fix_makes_the_code_run(editor, wrong, right):
    editor.open("main.py", f"{HEAD}{wrong}\n")
    (fixed,) = editor.fixes("main.py").values()
    assert fixed == f"{HEAD}{right}\n"
    with pytest.raises((RuntimeError, ValueError)):
        exec(HEAD + wrong, {})
    exec(fixed, {})
    # Trying the fix has left no trace.
    editor.edit("main.py", "import nn", "import nn  # layers")
    assert len(editor.errors("main.py")) == 1


@pytest.mark.parametrize(
    "wrong",
    [
        pytest.param("x[x]", id="an index may be meant as integers or as a mask"),
        pytest.param("x.view(5)", id="no size is known to be the right one"),
        pytest.param("n.normal_()", id="the op would fill a copy"),
        pytest.param("(1 - mask).mean()", id="the fix would bring another error"),
        pytest.param(
            "def f(t):\n    return t.mean()\nf(n)\nf(x.double())",
            id="another call would lose precision",
        ),
        pytest.param(
            "def f(t):\n    return torch.cat([t, t])\nf(x.sum())\nf(x)",
            id="another call would get another shape",
        ),
    ],
)
def test_no_fix_is_offered_where_it_is_not_certain(editor, wrong):
    editor.open("main.py", f"{HEAD}{wrong}\n")
    assert len(editor.errors("main.py")) == 1
    assert editor.fixes("main.py") == {}


def test_a_dtype_of_unknown_width_is_taken_from_the_other_operand(editor):
    source = (
        "import torch\nfrom typedtorch import Float32, Float64, Tensor\n"
        "def loss(scores: Tensor[Float32 | Float64], y):\n"
        "    return torch.nn.functional.binary_cross_entropy(scores, y.long())\n"
    )
    editor.open("main.py", source)
    (fixed,) = editor.fixes("main.py").values()
    assert fixed == source.replace("y.long()", "y.long().to(scores.dtype)")


def test_an_error_that_comes_from_another_file_is_fixed_too(editor):
    editor.write("stats.py", "def average(counts):\n    return counts.mean()\n")
    editor.write("main.py", "import torch\nimport stats\nstats.average(torch.arange(3))\n")
    editor.open("stats.py")
    fixed = "def average(counts):\n    return counts.float().mean()\n"
    assert editor.fixes("stats.py") == {"Convert `counts` with `.float()`": fixed}
