"""The limits on what people read of a named op, held against stock torch's own declarations."""

import ast
import inspect
import re
from collections import defaultdict
from functools import reduce
from pathlib import Path

import pytest
import torch
from editor_checkers import stock_python
from editor_signature_help import signature_help

STUBS = Path(__file__).parents[2] / "stubs" / "torch-stubs"
TORCH = Path(torch.__file__).parent
# Owner -> its stub, and torch's own files. Where those declare nothing, an op has one signature.
OWNERS = {
    "torch": ("_C/_VariableFunctions.pyi", "_C/_VariableFunctions.pyi"),
    "torch.functional": ("functional.pyi", "functional.py"),
    "torch.Tensor": ("_tensor.pyi", "_C/__init__.pyi", "_tensor.py"),
    "torch.nn.functional": ("nn/functional.pyi", "_C/_nn.pyi", "nn/functional.pyi"),
    "torch.nn.init": ("nn/init.pyi", "nn/init.py"),
    **{f"torch.{name}": (f"{name}/__init__.pyi",) for name in ("linalg", "fft", "special")},
}
HELPER = re.compile(r"Gives|Just|NoDType|TensorOf|Slack|IfKnown|ListOf")
# These decide the result's dtype, or are hardly ever passed, so some overloads leave them out.
NOT_IN_ALL = {"dtype", "out", "names"}


def functions(statements, is_for_editors=True):
    """Editors read `if not MYPY`, and mypy with the plugin reads each `elif False`."""
    for line in statements:
        if isinstance(line, ast.FunctionDef):
            yield line
        elif isinstance(line, ast.If):
            is_typed = ast.unparse(line.test) in ("not MYPY", "not TYPEDTORCH_PLUGIN")
            branch = line.orelse if is_typed and not is_for_editors else line.body
            yield from functions(branch, is_for_editors)


def named_ops(path, is_for_editors=True):
    found = defaultdict(list)
    body = ast.parse(path.read_text(encoding="utf-8")).body
    tensor = [line for line in body if getattr(line, "name", "") in ("Tensor", "TensorBase")]
    for each in functions(tensor[0].body if tensor else body, is_for_editors):
        if not each.name.startswith("_"):
            found[each.name].append(each)
    return found


def parameters(function):
    return {each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)}


@pytest.fixture(scope="module", params=OWNERS)
def owner(request):
    return request.param


@pytest.fixture(scope="module")
def ours(owner):
    found = named_ops(STUBS / OWNERS[owner][0])
    assert len(found) > 10
    return found


@pytest.fixture(scope="module")
def stock(owner):
    """Ops that torch leaves untyped, or adds in a later release, have the stubs' plain view."""
    stub, *files = OWNERS[owner]
    found = named_ops(STUBS / stub, is_for_editors=False)
    for file in files:
        found |= named_ops(TORCH / file)
    return found


def test_an_op_has_at_most_twice_torchs_overloads_and_one(ours, stock):
    assert not {name for name in ours if len(ours[name]) > 2 * len(stock[name]) + 1}


def test_every_overload_has_the_parameters_of_one_of_torchs(ours, stock):
    for name, overloads in ours.items():
        shown, real = list(map(parameters, overloads)), list(map(parameters, stock[name]))
        assert set().union(*real) <= set().union(*shown), name
        # NumPy's `axis` may stand for `dim`.
        spelled = (each | {"dim"} if "axis" in each else each for each in shown)
        assert all(any(one - NOT_IN_ALL <= each for one in real) for each in spelled), name


def test_no_signature_names_a_helper(ours):
    assert not {name for name in ours if any(HELPER.search(ast.unparse(f)) for f in ours[name])}


def test_only_native_ops_have_a_docstring_and_it_is_their_link(owner, ours):
    holder = reduce(getattr, owner.split(".")[1:], torch)
    for name, overloads in ours.items():
        for text in filter(None, map(ast.get_docstring, overloads)):
            assert not inspect.isfunction(getattr(holder, name, None)), name
            assert re.fullmatch(rf"See https://docs\.pytorch\.org/\S+\.{name}(\.html)?", text)


def test_signature_help_keeps_the_limits():
    theirs = signature_help(stock_python())
    ours = signature_help()
    assert ["Int64" in each["torch.multinomial"][0] for each in (theirs, ours)] == [False, True]
    for call, labels in ours.items():
        assert len(labels) <= 2 * len(theirs[call]) + 1, labels
        assert not HELPER.search("".join(labels)), labels
