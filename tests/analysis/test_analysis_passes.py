"""What is found in functions and modules that the program never calls."""

import pytest
from analysis_harness import analyze, omissions, run, untruths, write

NET = """\
import torch
from torch import nn
class Net(nn.Module):
    def __init__(self, width=4, hidden=8):
        super().__init__()
        self.first = nn.Linear(width, hidden)
        self.second = nn.Linear({second}, 2)
    def forward(self, x):
        return self.second(self.first(x).relu())
"""


def reported(folder, text, call):
    """The findings, after checking them against a call that is hidden from the analysis."""
    path = write(folder, f"{text}eval({call!r})\n")
    report, real = analyze(path), run(path)
    assert untruths(path, report, real) == []
    assert [each for each in omissions(path, report, real) if "missed" in each] == []
    return report.findings


def test_a_module_is_built_with_its_defaults(tmp_path):
    (finding,) = reported(tmp_path, NET.format(second="width"), "Net()(torch.ones(4))")
    assert finding.code == "torch-size"
    assert any("`hidden=8`" in note.text for note in finding.notes)


def test_a_module_that_fits_its_defaults_is_clean(tmp_path):
    assert not reported(tmp_path, NET.format(second="hidden"), "Net()(torch.ones(4))")


def test_defaults_do_not_count_for_a_module_that_is_seen_to_be_built(tmp_path):
    text = NET.format(second="width") + "net = Net(8)\n"
    assert not reported(tmp_path, text, "net(torch.ones(8))")


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("return x.long().mean()", 1),
        ("y = x.float(); a, b = y.shape; return y.sum(2)", 1),
        ("return 1 - (x.float() > 0)", 1),
        ("y, i = x.topk(1); return y[i / len(x.tolist()[0]) * x[0, 0]]", 1),
        ("y, i = x.max(dim=1); return y[i / x[0, 0]]", 1),
        ("return x.gather(1, torch.zeros(2, 1))", 1),
        ("return x.float().mean()", 0),
        ("y = x.mean(); return y", 0),
    ],
)
def test_a_function_is_checked_for_any_caller(body, count, tmp_path):
    text = f"import torch\ndef f(x):\n    {body}\n"
    assert len(reported(tmp_path, text, "f(torch.ones(2, 3))")) == count


def test_no_guess_hides_a_quotient_that_is_used_as_an_index(tmp_path):
    text = """\
import torch
def pick(scores, best, options):
    if options.reorders:
        return scores[best / 2]
def search(options):
    return pick(torch.ones(4), torch.arange(2), options)
"""
    assert reported(tmp_path, text, "search(type('Options', (), {'reorders': True}))")


def test_a_wrong_hint_on_the_input_of_a_layer_is_no_error(tmp_path):
    text = "import torch\ndef f(x: torch.LongTensor):\n    return torch.nn.Linear(2, 1)(x)\n"
    assert not reported(tmp_path, text, "f(torch.ones(2))")


@pytest.mark.parametrize(
    ("layer", "step"),
    [
        ("nn.Conv2d(3, 4, 1)", "y = layer(x); torch.cat([y, y.max(1)[0]], 1)"),
        ("nn.LSTM(2, 4)", "nn.Linear(5, 1)(layer(x[0])[0])"),
    ],
)
def test_a_layer_tells_of_an_unknown_input(layer, step, tmp_path):
    text = f"import torch\nfrom torch import nn\nlayer = {layer}\n"
    assert reported(tmp_path, f"{text}x = eval('torch.ones(2, 3, 2, 2)')\n{step}\n", "0")


def test_a_finding_names_the_calls_and_the_deciding_fact(tmp_path):
    text = """\
import torch
def average(x):
    return x.mean()
def report(x):
    return average(x)
counts = torch.arange(3)
report(counts + 1)
"""
    (finding,) = reported(tmp_path, text, "0")
    assert [place.line for place in finding.chain] == [3, 5, 7]
    assert [note.place.line for note in finding.notes] == [6]


def test_a_handler_that_ends_the_program_hides_nothing(tmp_path):
    text = "import sys, torch\ntry:\n    torch.ones(2).view(3)\nexcept Exception:\n    {}\n"
    assert analyze(write(tmp_path, text.format("sys.exit(1)"))).findings
    assert not analyze(write(tmp_path, text.format("print(1)"))).findings


def test_a_spawned_function_gets_its_arguments(tmp_path):
    text = "import torch\ndef work(rank, size):\n    torch.ones(size).view(3)\n"
    launch = "torch.multiprocessing.spawn(work, args=({},))\n"
    assert analyze(write(tmp_path, text + launch.format(2))).findings
    assert not analyze(write(tmp_path, text + launch.format(3))).findings


def test_a_class_is_looked_up_among_the_names_of_a_module(tmp_path):
    (tmp_path / "plain_data.py").write_text("import torch\nclass Plain:\n    x = torch.ones(2)\n")
    text = (
        "import importlib\n"
        "for name, cls in importlib.import_module('plain' + '_data').__dict__.items():\n"
        "    if name.lower() == 'plain':\n"
        "        found = cls\n"
        "found.x.view(3)\n"
    )
    path = write(tmp_path, text)
    assert {each.chain[0].line for each in analyze(path).findings} == run(path).errors.keys() == {5}


def test_a_function_that_a_test_expects_to_raise_is_not_reported(tmp_path):
    text = "import torch\ndef wrong():\n    torch.ones(2).view(3)\n"
    assert analyze(write(tmp_path, text)).findings
    text += "def test(self):\n    self.assertRaises(RuntimeError, wrong)\n"
    assert not analyze(write(tmp_path, text)).findings


BEAM = """import torch
def search(scores, words):
    for step in range(2):
        if eval("step"):
            parents = scores.argmax(dim=1) / 2
        else:
            parents = torch.zeros(2, dtype=torch.long)
        words = {use}
eval("search(torch.ones(2, 2), torch.ones(2, 2))")
"""


@pytest.mark.parametrize(
    ("use", "raises"),
    [
        ("torch.index_select(words, 0, parents)", True),
        ("words[:, parents]", True),
        ("words[parents]", True),
        ("words[parents.long()]", False),
        ("words * parents", False),
    ],
)
def test_an_index_that_is_a_quotient_in_some_rounds(use, raises, tmp_path):
    path = write(tmp_path, BEAM.format(use=use))
    lines = {finding.chain[0].line for finding in analyze(path).findings}
    assert lines == ({8} if raises else set())
    assert bool(run(path).errors) is raises


def test_a_quotient_for_an_old_release_of_torch_is_not_reported(tmp_path):
    text = BEAM.replace('eval("step")', 'torch.__version__ < "1.5"')
    assert analyze(write(tmp_path, text.format(use="words[parents]"))).findings == ()


@pytest.mark.parametrize(
    ("lines", "handler", "is_reported"),
    [
        (12, "traceback.print_exc()", True),
        (0, "traceback.print_exc()", False),
        (12, "print('it fails, as expected')", False),
        (0, "if 'out of memory' not in str(error): raise", True),
    ],
)
def test_a_handler_that_gives_up_hides_nothing(lines, handler, is_reported, tmp_path):
    body = "    pass\n" * lines + "    torch.ones(2).view(3)\n"
    text = f"import torch, traceback\ntry:\n{body}except RuntimeError as error:\n    {handler}\n"
    assert bool(analyze(write(tmp_path, text)).findings) is is_reported


def test_a_reused_call_reports_its_mistake_for_each_caller(tmp_path):
    body = "    x = x + 1\n" * 9
    calls = "average(ids)\n" * 4
    text = (
        f"import torch\ndef average(x):\n{body}    return x.mean()\nids = torch.arange(3)\n{calls}"
    )
    chains = [[at.line for at in each.chain] for each in analyze(write(tmp_path, text)).findings]
    assert chains == [[12, 14], [12, 15], [12, 16], [12, 17]]


def test_a_check_that_a_test_expects_to_fail_is_not_reported(tmp_path):
    text = "import pytest, torch\nx = torch.ones(2)\nwith pytest.raises(AssertionError):\n"
    (path := tmp_path / "test_it.py").write_text(text + "    assert x.dim() == 2\n")
    assert analyze(path).findings == ()


@pytest.mark.parametrize(("move", "codes"), [(".cuda()", ["torch-device"]), ("", [])])
def test_only_a_batch_on_the_cpu_can_be_pinned(move, codes, tmp_path):
    loader = f"torch.utils.data.DataLoader([torch.ones(2){move}], pin_memory=True)"
    report = analyze(write(tmp_path, f"import torch\nfor batch in {loader}:\n    pass\n"))
    assert [each.code for each in report.findings] == codes


@pytest.mark.parametrize(
    "body",
    [
        "state = layer(state)",
        "state = torch.relu(layer(state))",
        "if step % 100 == 99: state = state + torch.zeros(3)",
        "if step > 200: counts /= 2",
    ],
)
def test_a_mistake_that_feeds_the_next_round_is_reported(body, tmp_path):
    setting = "layer, state = torch.nn.Linear(4, 5), torch.zeros(4)\ncounts = torch.arange(3)\n"
    path = write(tmp_path, f"import torch\n{setting}for step in range(300):\n    {body}\n")
    assert {each.chain[0].line for each in analyze(path).findings} == set(run(path).errors) == {5}


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("def pad(tokens): return 1 - tokens.eq(0)", ["torch-dtype"]),
        ("import pandas\ndef pad(column): return 1 - column.eq(0)", []),
        ("def see(x: torch.LongTensor): return torch.nn.Conv2d(3, 3, 1)(x)", []),
        ("def average(ids: torch.LongTensor): return ids.mean()", ["torch-dtype"]),
        ("def scale(workers): return 0.1 * workers.size()", []),
    ],
)
def test_what_is_made_of_a_parameter_without_a_caller(text, codes, tmp_path):
    report = analyze(write(tmp_path, f"import torch\n{text}\n"))
    assert [each.code for each in report.findings] == codes


@pytest.mark.parametrize(
    "check", ["assert torch.cuda.device_count() >= 2", "if count < 2: raise SystemExit"]
)
def test_a_script_that_needs_several_gpus_is_checked(check, tmp_path):
    text = f"import torch\ncount = torch.cuda.device_count()\n{check}\ntorch.ones(2).view(3)\n"
    assert [each.code for each in analyze(write(tmp_path, text)).findings] == ["torch-size"]


@pytest.mark.parametrize(
    ("mark", "is_reported"),
    [
        ("pytest.mark.xfail(strict=True)", False),
        ("pytest.mark.skip", False),
        ("unittest.expectedFailure", False),
        ("pytest.mark.skipif(False, reason='')", True),
    ],
)
def test_a_test_that_is_known_to_fail_is_not_reported(mark, is_reported, tmp_path):
    text = f"import pytest, torch, unittest\n@{mark}\ndef test_it():\n    torch.ones(2).view(3)\n"
    (path := tmp_path / "test_it.py").write_text(text)
    assert bool(analyze(path).findings) is is_reported


def test_the_rank_that_a_hinted_list_gives_draws_no_error(tmp_path):
    text = "import torch\ndef flip(pairs: list[int]):\n    return torch.tensor(pairs).flip([1])\n"
    path = write(tmp_path, text + "eval('flip([[1, 2]])')\n")
    assert not run(path).errors
    assert analyze(path).findings == ()
    assert analyze(write(tmp_path, text + "flip([1, 2])\n")).findings


@pytest.mark.parametrize(
    ("opening", "is_reported"),
    [("if True:", True), ("if size == 3:", False), ("with pytest.raises(AssertionError):", False)],
)
def test_a_test_may_keep_a_tensor_from_an_op(opening, is_reported, tmp_path):
    text = f"import pytest, torch\ndef test(size):\n    {opening}\n        torch.ones(2).view(3)\n"
    (path := tmp_path / "test_sizes.py").write_text(text)
    assert bool(analyze(path).findings) is is_reported
