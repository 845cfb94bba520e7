import subprocess
import sys

import psutil
from server_client import Editor
from server_samples import MEAN, MODEL, TRAIN


def test_memory_stays_flat_over_many_edits(editor):
    editor.write("model.py", MODEL)
    editor.write("train.py", TRAIN)
    editor.open("model.py")
    megabytes = []
    for size in range(3, 603):
        editor.edit("model.py", f"16, {size})", f"16, {size + 1})")
        editor.settle()
        megabytes.append(psutil.Process(editor.process.pid).memory_info().rss / 2**20)
    assert editor.hover("model.py", "self.h|ead(")[1] == "float32 (4, 603) on cpu from train.py:5"
    # The rules' caches, which are bounded, take some 350 edits to fill.
    assert megabytes[-1] - megabytes[400] < 3


def test_an_editor_without_a_workspace_or_capabilities_is_served(tmp_path):
    (tmp_path / "closed.py").write_text(MEAN)
    editor = Editor(tmp_path, capabilities={}, has_root=False)
    editor.open("main.py", MEAN)
    assert editor.hover("main.py", "cou|nts") == ["counts", "int64 (6) on cpu"]
    assert editor.settle()["lines"][0] == "Found 1 error (checked 1 source file)"
    assert {each["method"] for each in editor.received} == {"textDocument/publishDiagnostics"}
    # It ends with the editor, even if that never says goodbye.
    assert editor.stop() == (1, "")


def test_a_workspace_behind_a_link_keeps_its_names(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link é").symlink_to(tmp_path / "real")
    with Editor(tmp_path / "link é") as editor:
        editor.write("model.py", MODEL)
        editor.write("train.py", TRAIN)
        editor.open("train.py", TRAIN.replace("Net(8)", "Net(9)"))
        assert editor.errors("model.py") == [("torch-size", "self.first(x)")]


def test_check_does_not_import_pygls(tmp_path):
    (tmp_path / "main.py").write_text(MEAN)
    command = [sys.executable, "-X", "importtime", "-m", "typedtorch", "check", "."]
    imported = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert "typedtorch.analysis" in imported
    assert "pygls" not in imported
