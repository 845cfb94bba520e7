from server_samples import MODEL, TRAIN


def test_each_kind_of_assignment_has_a_hint_at_the_end_of_its_line(editor):
    expected = {
        "x = torch.zeros(2, 6)  # é😀": "float32 (2, 6)",
        "a, b = x.long().split([2, 4], dim=1)": "a: int64 (2, 2); b: int64 (2, 4)",
        "c, d = x.chunk(2)": "c, d: float32 (1, 6)",
        "best, _ = x.max(dim=0)": "float32 (6)",
        "rows = torch.stack([row > 0 for row in x])": "bool (2, 6)",
        "torch.nn.Identity().scale = x.sum()": "float32 ()",
    }
    editor.open("main.py", "\n".join(["import torch", *expected, "size = x.size(0)", "x + 1"]))
    assert editor.hints("main.py") == expected


def test_sizes_have_the_names_that_the_code_gives_them(editor):
    source = (
        "import torch\ndef embed(tokens: torch.Tensor):\n"
        "    B, T = tokens.shape\n    x = torch.zeros(B, T, 768)\n"
    )
    editor.open("main.py", source)
    assert editor.hints("main.py") == {"x = torch.zeros(B, T, 768)": "float32 (B, T, 768)"}


def test_the_hints_of_a_model_come_from_all_its_callers(editor):
    editor.write("model.py", MODEL)
    editor.write("train.py", TRAIN)
    editor.write("test_net.py", TRAIN.replace("4, 8", "1, 8"))
    editor.open("model.py")
    assert list(editor.hints("model.py").values()) == ["float32 (1|4, 16)"]
    editor.write("predict.py", TRAIN.replace("4, 8", "2, 8") + "net(torch.rand(8))\n")
    assert list(editor.hints("model.py").values()) == ["float32 (?, 16) or (16)"]


def test_the_rounds_of_a_loader_share_one_shape(editor):
    source = (
        "import torch\nfrom torch.utils.data import DataLoader, TensorDataset\n"
        "data = TensorDataset(torch.rand(10, 3), torch.arange(10))\n"
        "for x, y in DataLoader(data, batch_size=4):\n    pass\n"
    )
    editor.open("main.py", source)
    assert list(editor.hints("main.py").values()) == ["x: float32 (batch, 3); y: int64 (batch)"]


def test_the_top_level_of_an_imported_module_has_hints_when_it_is_opened(editor):
    editor.write("constants.py", "import torch\nMEAN = torch.zeros(3)\n")
    editor.write("main.py", "from constants import MEAN\nx = MEAN + 1\n")
    editor.settle()
    editor.open("constants.py")
    assert editor.hints("constants.py") == {"MEAN = torch.zeros(3)": "float32 (3)"}


def test_a_tensor_of_which_nothing_is_known_has_no_hint(editor):
    editor.open("main.py", "import torch\ndef f(data):\n    x = torch.as_tensor(data)\n")
    assert editor.hints("main.py") == {}
