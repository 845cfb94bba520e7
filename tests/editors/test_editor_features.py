"""Completion, signature help and hover, from a real language server and from Jedi."""

import inspect

import jedi
import pytest
import torch
from editor_server import language_server

PROGRAM = """\
import {package} as torch
import {package}.nn.functional as F
from {package} import Tensor, nn
class Model(nn.Module):
    def forward(self, tokens: Tensor) -> Tensor:
        return tokens
model = Model()
x = torch.rand(3)
picks = torch.multinomial(x, 2)
"""

COMPLETIONS = {
    "torch.": {"zeros", "multinomial", "float32", "nn", "linalg"},
    "F.": {"relu", "conv2d", "cross_entropy"},
    "x.": {"softmax", "shape", "dtype", "real"},
    "(x.sin() + picks).": {"softmax"},
    "x.max(0).": {"values", "indices"},
    "model(x).": {"softmax", "shape"},
}
PARAMETERS = {
    "torch.multinomial(": ["input", "num_samples", "replacement", "generator"],
    "x.multinomial(": ["num_samples", "replacement", "generator"],
    "F.cross_entropy(": ["input", "target", "weight", "size_average", "ignore_index"],
    "F.conv2d(": ["input", "weight", "bias", "stride"],
    "torch.linalg.solve(": ["A", "B", "left"],
}
NEVER_OFFERED = {"Slack", "TensorOf", "AddIntGives", "DTypeT", "MYPY"}
# Written in Python, so their docstrings are in torch's source.
DOCUMENTED = {
    "F.cross_entropy": torch.nn.functional.cross_entropy,
    "F.softmax": torch.nn.functional.softmax,
    "F.relu": torch.nn.functional.relu,
    "torch.einsum": torch.einsum,
    "torch.cdist": torch.cdist,
    "nn.init.xavier_uniform_": torch.nn.init.xavier_uniform_,
    "nn.Linear": torch.nn.Linear,
    "x.backward": torch.Tensor.backward,
    "x.unflatten": torch.Tensor.unflatten,
}


def first_words(name):
    return " ".join(inspect.getdoc(DOCUMENTED[name]).split()[:4])


@pytest.fixture(params=["torch", "typedtorch"])
def program(request):
    return PROGRAM.format(package=request.param)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with language_server(tmp_path_factory.mktemp("workspace")) as session:
        yield session


@pytest.fixture
def script(program, tmp_path):
    project, environment = jedi.Project(tmp_path), jedi.InterpreterEnvironment()
    return lambda line: jedi.Script(program + line, project=project, environment=environment)


@pytest.mark.parametrize("line", COMPLETIONS)
def test_server_completes(server, program, line):
    offered = {item["label"] for item in server.ask("completion", f"{program}{line}|")["items"]}
    assert COMPLETIONS[line] <= offered
    assert not NEVER_OFFERED & offered


@pytest.mark.parametrize("line", [*PARAMETERS, "model("])
def test_server_names_parameters(server, program, line):
    label = server.ask("signatureHelp", f"{program}{line}|)")["signatures"][0]["label"]
    assert all(f"{name}:" in label for name in PARAMETERS.get(line, ["tokens"])), label


def test_server_shows_the_dtype_on_hover(server, program):
    assert "picks: Tensor[Int64" in server.ask("hover", f"{program}pic|ks")["contents"]["value"]


@pytest.mark.parametrize("line", ["torch.si|n(x)", "x.si|n()", "torch.si|n(x, out=x)"])
def test_server_links_a_native_op_to_the_manual(server, program, line):
    text = server.ask("hover", program + line)["contents"]["value"]
    assert "https://docs.pytorch.org/docs/stable/generated/torch." in text


@pytest.mark.parametrize("name", DOCUMENTED)
def test_server_shows_torchs_docstring(server, program, name):
    text = server.ask("hover", f"{program}{name[:-1]}|{name[-1]}")["contents"]["value"]
    assert first_words(name) in text


@pytest.mark.parametrize("line", COMPLETIONS)
def test_jedi_completes_names(script, line):
    offered = {completion.name for completion in script(line).complete()}
    assert COMPLETIONS[line] <= offered
    assert not NEVER_OFFERED & offered


@pytest.mark.parametrize("line", PARAMETERS)
def test_jedi_names_parameters(script, line):
    names = [parameter.name for parameter in script(line).get_signatures()[0].params]
    assert names[: len(PARAMETERS[line])] == PARAMETERS[line]


def test_jedi_shows_the_dtype(script):
    assert "-> Tensor[Int64]" in script("x.multinomial(").get_signatures()[0].to_string()


@pytest.mark.parametrize("name", DOCUMENTED)
def test_jedi_shows_torchs_docstring(script, name):
    assert first_words(name) in script(name).help()[0].docstring()
