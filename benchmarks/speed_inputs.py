"""Programs whose checking is timed. They use plain torch, so that stock mypy can read them too."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

SMALL_MODEL: Final = """\
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset


class Classifier(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(1, 16, 3, padding=1)
        self.norm = nn.BatchNorm2d(16)
        self.head = nn.Linear(16, classes)

    def forward(self, images: Tensor) -> Tensor:
        features = F.relu(self.norm(self.conv(images)))
        return self.head(features.mean(dim=(2, 3)))


def train(steps: int) -> float:
    images, labels = torch.randn(64, 1, 8, 8), torch.randint(10, (64,))
    model = Classifier(10)
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(steps):
        for batch, targets in DataLoader(TensorDataset(images, labels), batch_size=16):
            loss = F.cross_entropy(model(batch), targets)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return (model(images).argmax(dim=1) == labels).float().mean().item()
"""


@dataclass(frozen=True)
class Scaling:
    """A construct that is timed at `size` and at a tenth of it."""

    title: str
    statements: Callable[[int], list[str]]
    size: int
    copies: int  # enough functions for the small size to take measurable time

    def source(self, size: int) -> str:
        """Size 0 is the same file without the construct."""
        lines = ["x = torch.rand(4, 4)", "n = torch.arange(4)"]
        if size:
            lines += self.statements(size)
        body = "".join(f"    {line}\n" for line in lines)
        functions = (f"def f{copy}() -> None:\n{body}" for copy in range(self.copies))
        return "".join(["import torch\n", *functions])


def long_expression(terms: int) -> list[str]:
    operands = ("x", "n", "2.0")
    tail = "".join(f" {'+-'[i % 2]} {operands[i % 3]}" for i in range(1, terms))
    return [f"print(x{tail})"]


def nested_calls(depth: int) -> list[str]:
    wrappers = ("torch.add({}, n)", "torch.sin({})", "torch.maximum(x, {})")
    expression = "x"
    for level in range(depth):
        expression = wrappers[level % 3].format(expression)
    return [f"print({expression})"]


def long_function(lines: int) -> list[str]:
    steps = ("x = x * 2 + n", "v{} = x.sum(dim=0)", "x = torch.relu(x)", "n = x.argmax(dim=1)")
    return [steps[line % 4].format(line) for line in range(lines)]


SCALING: Final = (
    Scaling("terms in an expression", long_expression, size=200, copies=500),
    Scaling("nested calls", nested_calls, size=30, copies=2000),
    Scaling("lines in a function", long_function, size=5000, copies=10),
)
