import json
import subprocess
import sys

from server_samples import MEAN, MODEL, TRAIN

ON_MEAN = [("torch-dtype", "counts.mean()")]


def test_an_unsaved_edit_brings_an_error_and_takes_it_away(editor):
    editor.write("main.py", MEAN.replace("mean", "sum"))
    editor.open("main.py")
    assert editor.errors("main.py") == []
    editor.edit("main.py", "sum", "mean")
    assert editor.errors("main.py") == ON_MEAN
    editor.edit("main.py", "(6)", "(6.0)")
    assert editor.errors("main.py") == []


def test_closing_without_saving_goes_back_to_the_disk(editor):
    editor.write("main.py", MEAN)
    editor.open("main.py", MEAN.replace("mean", "sum"))
    assert editor.errors("main.py") == []
    editor.close("main.py")
    assert editor.errors("main.py") == ON_MEAN


def test_a_buffer_without_a_file_imports_from_the_workspace(editor):
    editor.write("model.py", MODEL)
    editor.open("untitled:Untitled-1", TRAIN + "scores.view(5)\n")
    assert editor.errors("untitled:Untitled-1") == [("torch-size", "scores.view(5)")]


def test_it_says_what_check_says_with_the_chain_as_related_information(editor):
    editor.write("model.py", MODEL)
    editor.write("train.py", TRAIN.replace("4, 8", "4, 7"))
    (error,) = editor.diagnostics("model.py")
    related = [(each["location"], each["message"]) for each in error["relatedInformation"]]
    shown = [({"uri": editor.uri("model.py"), **error}, error["message"]), *related]

    command = [sys.executable, "-m", "typedtorch", "check", "--output=json", "."]
    output = subprocess.run(command, cwd=editor.folder, capture_output=True, text=True).stdout
    assert [(at["uri"], at["range"]["start"]["line"] + 1, text) for at, text in shown] == [
        (editor.uri(each["file"]), each["line"], each["message"])
        for each in map(json.loads, output.splitlines())
    ]
    call, text = related[-1]
    assert text == "reached from this call"
    assert editor.code_at(call["uri"], call["range"]) == "net(torch.rand(4, 7))"
    assert (error["severity"], error["source"]) == (1, "typedtorch")


def test_an_unsaved_ignore_comment_counts(editor):
    editor.open("main.py", MEAN)
    editor.edit("main.py", "mean()", "mean()  # type: ignore[torch-dtype]")
    assert editor.errors("main.py") == []
    editor.edit("main.py", "torch-dtype", "torch-rank")
    assert editor.errors("main.py") == ON_MEAN


def test_reveal_type_is_information(editor):
    editor.open("main.py", "import torch\nreveal_type(torch.arange(3))\n")
    (note,) = editor.diagnostics("main.py")
    assert (note["severity"], "Int64" in note["message"]) == (3, True)


def test_positions_hold_with_wide_characters_and_unusual_line_ends(editor):
    text = MEAN.replace("\n\n", "\n\f\n# \u2028\n").replace("average", "é, average")
    editor.open("main.py", text.replace("= counts", '= "😀", counts').replace("\n", "\r\n"))
    assert editor.errors("main.py") == ON_MEAN
    editor.edit("main.py", "mean()", "softmax(0)")
    assert editor.errors("main.py") == [("torch-dtype", "counts.softmax(0)")]


def test_the_code_is_never_run(editor):
    marker = editor.folder / "ran"
    editor.open("main.py", f"open({str(marker)!r}, 'w')\n{MEAN}")
    assert editor.errors("main.py") == ON_MEAN
    assert not marker.exists()


def test_an_open_library_file_is_not_checked(editor):
    editor.write("site-packages/library.py", MEAN)
    editor.open("site-packages/library.py")
    assert editor.errors("site-packages/library.py") == []
