import time
from itertools import count

from typedtorch.analysis.analyzer import Analyzer
from typedtorch.analysis.project.project import Project
from typedtorch.server.sightings import Cancelled
from typedtorch.settings import Settings

SLOW_TEST = """\
def test_{}():
    x = torch.rand(2)
    for _ in range(40):
        for _ in range(40):
            x = x + x.sum()
"""
SLOW = "import torch\nsize = 0\nfirst = torch.ones(size)\n" + "".join(
    map(SLOW_TEST.format, range(6))
)


def test_edits_cancel_stale_work_and_the_last_one_counts(editor):
    editor.open("main.py", SLOW)
    before = editor.settle()["cancelled"]
    for size in range(10):
        editor.edit("main.py", f"size = {size}", f"size = {size + 1}")
        time.sleep(0.03)
    assert editor.settle()["cancelled"] > before
    assert editor.hints("main.py")["first = torch.ones(size)"] == "float32 (10)"


def test_in_a_slow_file_an_error_in_the_edited_function_comes_ahead_of_the_rest(editor):
    editor.open("main.py", SLOW + "def last():\n    return torch.arange(3).sum()\n")
    editor.settle()
    editor.edit("main.py", "(3).sum", "(3).mean")
    while not editor.published.get(editor.uri("main.py")):
        editor.receive()
    assert editor.errors("main.py") == [("torch-dtype", "torch.arange(3).mean()")]


FILES = {
    "state.py": "import torch\nLAYERS = {}\nvalue = torch.rand(2)\n",
    "plugin.py": "import torch, state\nstate.LAYERS['a'] = torch.nn.Linear(2, 3)\ndone = 1\n",
    "main.py": "import state\nstate.value = state.value.long()\nimport plugin\n"
    "y = state.LAYERS['a'](state.value)\nstate.value = None\n"
    "def f():\n    state.value = state.value.double()\n    z = state.value + 1\n",
}


def test_a_cancellation_at_any_expression_leaves_no_trace(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    main = str(tmp_path / "main.py")
    project = Project([main], Settings())
    expected = Analyzer(project, True).analyze(main)
    assert expected.findings
    for moment in count():
        steps = count()

        def watcher(frame, node, value, steps=steps, moment=moment):
            if next(steps) == moment:
                raise Cancelled

        analyzer = Analyzer(project, True, watcher)
        try:
            analyzer.analyze(main)
        except Cancelled:
            assert analyzer.analyze(main) == expected
        else:
            break
    assert moment > 20
