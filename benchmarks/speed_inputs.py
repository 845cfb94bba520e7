"""Programs whose checking is timed. They use plain torch, so that stock mypy can read them too."""

from collections.abc import Callable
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


def program(statements: list[str], copies: int) -> str:
    """`copies` functions with the same body, so that even a small body takes measurable time."""
    setup = ["x = torch.rand(4, 4)", "n = torch.arange(4)"]
    body = "".join(f"    {statement}\n" for statement in [*setup, *statements])
    return "import torch\n" + "".join(f"def f{copy}() -> None:\n{body}" for copy in range(copies))


def long_expression(terms: int) -> str:
    operands = ("x", "n", "2.0")
    tail = "".join(f" {'+-'[i % 2]} {operands[i % 3]}" for i in range(1, terms))
    return program([f"print(x{tail})"], copies=50)


def nested_calls(depth: int) -> str:
    wrappers = ("torch.add({}, n)", "torch.sin({})", "torch.maximum(x, {})")
    expression = "x"
    for level in range(depth):
        expression = wrappers[level % 3].format(expression)
    return program([f"print({expression})"], copies=200)


def long_function(lines: int) -> str:
    steps = ("x = x * 2 + n", "v{} = x.sum(dim=0)", "x = torch.relu(x)", "n = x.argmax(dim=1)")
    return program([steps[line % 4].format(line) for line in range(lines)], copies=2)


# Each is timed at this size and at a tenth of it.
SCALING: Final[dict[str, tuple[Callable[[int], str], int]]] = {
    "terms in an expression": (long_expression, 200),
    "nested calls": (nested_calls, 30),
    "lines in a function": (long_function, 5000),
}
