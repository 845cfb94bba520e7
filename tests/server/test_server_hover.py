import pytest
from server_samples import MODEL, TRAIN

PROGRAM = """\
import torch

x = torch.rand(2, 3)
top = (x.t() @ x).argmax(dim=0)
rate = 0.5
for row in x:
    print(row)
"""


@pytest.mark.parametrize(
    ("pointer", "code"),
    [
        ("(|x.t", "x"),
        ("x.|t()", "x.t()"),
        ("|@", "x.t() @ x"),
        ("arg|max", "(x.t() @ x).argmax(dim=0)"),
        ("to|p", "top"),
        ("for r|ow", "row"),
    ],
)
def test_any_tensor_expression_shows_what_torch_gives(editor, pointer, code):
    import torch

    variables = {"torch": torch}
    exec(PROGRAM, variables)
    real = eval(code, variables)
    facts = f"{str(real.dtype).removeprefix('torch.')} ({', '.join(map(str, real.shape))})"
    editor.open("main.py", PROGRAM)
    title, line = editor.hover("main.py", pointer)
    assert (title, line.partition(" on ")[0]) == (code, facts)


@pytest.mark.parametrize("pointer", ["ra|te", "import t|orch", "pr|int"])
def test_anything_else_is_left_to_the_python_server(editor, pointer):
    editor.open("main.py", PROGRAM)
    assert editor.hover("main.py", pointer) == []


def test_each_call_that_reaches_an_expression_is_listed(editor):
    editor.write("model.py", MODEL)
    editor.write("train.py", TRAIN)
    run = "def run(x):\n    return net.double()(x)\nrun(torch.rand(2, 7, 8).double())\n"
    editor.write("predict.py", TRAIN.partition("scores")[0] + run)
    editor.settle()
    editor.open("model.py")
    assert editor.hover("model.py", "head(hid|den") == [
        "hidden",
        "float64 (2, 7, 16) on cpu from predict.py:7, through predict.py:6",
        "float32 (4, 16) on cpu from train.py:5",
    ]
    assert "float32 (4, 8) on cpu from train.py:5" in editor.hover("model.py", "self, |x")


def test_a_function_without_callers_shows_what_holds_for_any(editor):
    editor.open("model.py", MODEL.replace("width):", "width=8):").replace("h, 16", "h, 2 * width"))
    assert editor.hover("model.py", "hid|den =")[1:] == [
        "Float (..., 16) when `Net` is built with its defaults, such as `width=8`",
        "Float (...) for any caller",
    ]


def test_a_call_with_an_unknown_value_is_not_hidden(editor):
    source = "import torch\nimport cv2\ndef f(x):\n    return x\nf(torch.ones(2))\nf(cv2.load())\n"
    editor.open("main.py", source)
    assert editor.hover("main.py", "return |x")[1:] == [
        "float32 (2) on cpu from main.py:5",
        "? (...) from main.py:6",
    ]


def test_many_calls_are_cut_short_without_losing_a_shape(editor):
    calls = "f(torch.ones(2))\n" * 20 + "f(torch.ones(3))\n"
    editor.open("main.py", f"import torch\ndef f(x):\n    return x\n{calls}")
    assert editor.hover("main.py", "return |x")[-2:] == [
        "float32 (3) on cpu from main.py:24",
        "and 9 more",
    ]


def test_the_device_is_shown(editor):
    editor.open("main.py", "import torch\nx = torch.ones(2).to('cuda')\n")
    assert editor.hover("main.py", "|x =") == ["x", "float32 (2) on cuda"]
    assert list(editor.hints("main.py").values()) == ["float32 (2) on cuda"]
