"""`typedtorch` in place of `torch`, under the tools that load no plugin."""

import json
import re

import jedi
import pytest
from stub_checks import EDITOR_COMMANDS, run

PROGRAM = """\
import typedtorch as torch
import typedtorch.nn.functional as F
from typedtorch import Float32, Tensor, nn, seeded
from typedtorch._inductor import config
from typedtorch.nn.modules.linear import Linear
from typedtorch.utils.data import DataLoader, TensorDataset

x: Tensor[Float32] = torch.linalg.inv(torch.eye(2))
F.dropout(x, generator=seeded(0))
nn.functional.dropout(x, generator=seeded(0))
torch.dropout(x, 0.5, True, generator=seeded(0))
layer: Linear = nn.Linear(2, 2)
print(DataLoader(TensorDataset(x)), torch.optim.SGD(layer.parameters()), config.triton)
print(torch.typo)  # error
print(F.typo)  # error
F.relu(x, generator=seeded(0))  # error
"""


@pytest.mark.parametrize("checker", EDITOR_COMMANDS)
def test_only_the_mistakes_are_reported(checker, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "pyrightconfig.json").write_text(json.dumps({"typeCheckingMode": "standard"}))
    (tmp_path / "pyrefly.toml").touch()
    output = run(tmp_path, checker, *EDITOR_COMMANDS[checker], "program.py").stdout
    lines = enumerate(PROGRAM.splitlines(), start=1)
    expected = {number for number, line in lines if line.endswith("# error")}
    assert set(map(int, re.findall(r"program\.py:(\d+)", output))) == expected, output


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("import typedtorch as torch\ntorch.", {"zeros", "nn", "Float32", "seeded", "from_blob"}),
        ("import typedtorch.nn.functional as F\nF.", {"relu", "conv2d", "dropout"}),
        ("import typedtorch as torch\ntorch.nn.functional.dropout(gen", {"generator="}),
        ("from typedtorch.utils.data import ", {"DataLoader", "random_split"}),
        ("import typedtorch.nn.functional as F\nF.dropout(gen", {"generator="}),
    ],
)
def test_jedi_completes(source, names, tmp_path):
    script = jedi.Script(
        source, project=jedi.Project(tmp_path), environment=jedi.InterpreterEnvironment()
    )
    assert names <= {completion.name for completion in script.complete()}
