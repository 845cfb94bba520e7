import json

import pytest
from server_samples import MODEL

CELLS = [
    "%matplotlib inline\nimport torch\n!ls",
    "counts = torch.arange(6)",
    "# The mean\n%time average = counts.mean()",
]


def cell(number):
    return f"vscode-notebook-cell:/study.ipynb#{number}"


@pytest.fixture
def change(editor):
    """Opens the notebook, and gives a function that tells the server of a change to its cells."""
    notebook = {"uri": editor.uri("study.ipynb"), "version": 1}
    cells = [{"kind": 2, "document": cell(number)} for number in range(len(CELLS))]
    editor.notify(
        "notebookDocument/didOpen",
        notebookDocument=notebook | {"notebookType": "jupyter-notebook", "cells": cells},
        cellTextDocuments=[editor.item(cell(number), text) for number, text in enumerate(CELLS)],
    )
    editor.settle()
    yield lambda **cells: editor.notify(
        "notebookDocument/didChange", notebookDocument=notebook, change={"cells": cells}
    )
    closed = [{"uri": uri} for uri in editor.texts]
    editor.notify("notebookDocument/didClose", notebookDocument=notebook, cellTextDocuments=closed)
    editor.texts.clear()


def typed(editor, number, old, new):
    document, changes = editor.change(cell(number), old, new)
    return [{"document": document, "changes": changes}]


def test_every_feature_works_across_cells_and_magics(editor, change):
    assert editor.errors(cell(2)) == [("torch-dtype", "counts.mean()")]
    (origin,) = editor.diagnostics(cell(2))[0]["relatedInformation"]
    assert editor.code_at(cell(1), origin["location"]["range"]) == "torch.arange(6)"
    assert origin["location"]["uri"] == cell(1)
    assert editor.hints(cell(1)) == {CELLS[1]: "int64 (6)"}
    assert editor.hints(cell(0)) == {}
    assert editor.hover(cell(2), "cou|nts") == ["counts", "int64 (6) on cpu"]
    assert list(editor.fixes(cell(2)).values()) == [CELLS[2].replace(".mean", ".float().mean")]


def test_an_edit_of_one_cell_refreshes_the_others(editor, change):
    change(textContent=typed(editor, 1, "(6)", "(6.0)"))
    assert editor.errors(cell(2)) == []
    assert list(editor.hints(cell(2)).values()) == ["float32 ()"]


def test_a_half_typed_cell_does_not_hold_up_the_others(editor, change):
    change(textContent=typed(editor, 1, "(6)", "(6)\nmore = ["))
    change(textContent=typed(editor, 2, "mean()", "softmax(0)"))
    assert editor.errors(cell(2)) == [("torch-dtype", "counts.softmax(0)")]


def test_cells_are_added_and_deleted(editor, change):
    added = {"start": 2, "deleteCount": 0, "cells": [{"kind": 2, "document": cell(3)}]}
    change(structure={"array": added, "didOpen": [editor.item(cell(3), "counts = counts / 2")]})
    assert editor.errors(cell(2)) == []
    change(structure={"array": {"start": 2, "deleteCount": 1}, "didClose": [{"uri": cell(3)}]})
    assert len(editor.errors(cell(2))) == 1


def test_a_closed_notebook_is_checked_and_its_cells_are_named(editor):
    sources = ["import torch\nfrom model import Net", "net = Net(8)\nnet(torch.rand(2, 7))"]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    editor.write("model.py", MODEL)
    editor.write("closed.ipynb", json.dumps({"cells": cells}))
    (error,) = editor.diagnostics("model.py")
    call = error["relatedInformation"][-1]
    assert call["location"]["uri"] == editor.uri("closed.ipynb")
    assert call["message"] == "cell 2:2: reached from this call"
