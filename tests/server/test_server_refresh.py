from server_samples import MODEL, TRAIN

ON_FIRST = [("torch-size", "self.first(x)")]


def test_an_edit_of_the_caller_refreshes_a_closed_file(editor):
    editor.write("model.py", MODEL)
    editor.open("train.py", TRAIN)
    editor.edit("train.py", "Net(8)", "Net(9)")
    assert editor.errors("model.py") == ON_FIRST
    editor.edit("train.py", "Net(9)", "Net(8)")
    assert editor.errors("model.py") == []


def test_an_unsaved_edit_reaches_through_other_modules(editor):
    editor.write("sizes.py", "WIDTH = 8\n")
    editor.write("build.py", "from model import Net\nfrom sizes import WIDTH\nnet = Net(WIDTH)\n")
    editor.write("model.py", MODEL)
    editor.write("train.py", "import torch\nfrom build import net\nnet(torch.rand(4, 8))\n")
    editor.open("sizes.py")
    assert editor.errors("model.py") == []
    editor.edit("sizes.py", "8", "9")
    assert editor.errors("model.py") == ON_FIRST


def test_the_hints_of_another_open_file_are_refreshed(editor):
    editor.write("model.py", MODEL)
    editor.open("model.py")
    editor.open("train.py", TRAIN)
    assert list(editor.hints("train.py").values()) == ["float32 (4, 3)"]
    editor.received.clear()
    editor.edit("model.py", "16, 3", "16, 5")
    while not editor.sent("workspace/inlayHint/refresh"):
        editor.receive()
    assert list(editor.hints("train.py").values()) == ["float32 (4, 5)"]


def test_files_that_are_created_changed_and_deleted_on_disk(editor):
    editor.open("train.py", TRAIN + "scores.view(12)\n")
    assert editor.hints("train.py") == {}
    editor.write("model.py", MODEL)
    assert list(editor.hints("train.py").values()) == ["float32 (4, 3)"]
    editor.write("model.py", MODEL.replace("16, 3", "16, 10"))
    assert editor.errors("train.py") == [("torch-size", "scores.view(12)")]
    editor.write("model.py", None)
    assert editor.errors("train.py") == []


def test_a_save_notices_the_disk_where_the_editor_watches_no_files(editor):
    editor.write("model.py", MODEL)
    editor.open("train.py", TRAIN)
    editor.settle()
    (editor.folder / "model.py").write_text(MODEL.replace("width, 16", "width, 160"))
    editor.notify("textDocument/didSave", textDocument={"uri": editor.uri("train.py")})
    assert editor.errors("model.py") == [("torch-size", "self.head(hidden)")]


def test_global_state_that_an_edit_brings_in_reaches_other_files(editor):
    editor.write("library.py", "import torch\ndef make(n):\n    x = torch.rand(2)\n    return x\n")
    editor.open("library.py")
    editor.open("main.py", "import torch\nimport library\n")
    assert list(editor.hints("library.py").values()) == ["float32 (2)"]
    editor.edit("main.py", "library\n", "library\ntorch.set_default_dtype(torch.float64)\n")
    assert list(editor.hints("library.py").values()) == ["float32|float64 (2)"]
