"""A project of 5,000 lines, in which one script trains every model, so that all of it runs."""

from pathlib import Path
from typing import Final

MODELS: Final = tuple(f"models/net{number}.py" for number in range(25))
_STAGES: Final = 5

_HEAD: Final = """\
import torch
import torch.nn.functional as F
from torch import nn

RATIO = 2
"""
_STAGE: Final = '''

class Stage{}(nn.Module):
    """Causal self-attention and a feed-forward layer."""

    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, RATIO * width),
            nn.GELU(),
            nn.Linear(RATIO * width, width),
        )

    def attend(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q = q.view(B, T, self.heads, -1).transpose(1, 2)
        k = k.view(B, T, self.heads, -1).transpose(1, 2)
        v = v.view(B, T, self.heads, -1).transpose(1, 2)
        scores = q @ k.transpose(-2, -1) / k.size(-1) ** 0.5
        future = torch.ones(T, T, dtype=torch.bool).triu(1)
        weights = F.softmax(scores.masked_fill(future, -1e9), dim=-1)
        mixed = (weights @ v).transpose(1, 2).reshape(B, T, C)
        return self.out(mixed)

    def forward(self, x):
        x = x + self.attend(self.norm(x))
        x = x + self.mlp(x)
        return F.dropout(x, 0.1, self.training)
'''
_NET: Final = """

class Net(nn.Module):
    def __init__(self, width, classes):
        super().__init__()
        self.embed = nn.Embedding(100, width)
        self.stages = nn.ModuleList(
            [
{}
            ]
        )
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, classes)

    def forward(self, tokens):
        x = self.embed(tokens)
        for stage in self.stages:
            x = stage(x)
        pooled = self.norm(x).mean(dim=1)
        return self.head(pooled)
"""
_TRAIN: Final = """\
import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader, TensorDataset

from models import {names}


def train(model, loader):
    optimizer = torch.optim.AdamW(model.parameters())
    for tokens, labels in loader:
        loss = F.cross_entropy(model(tokens), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


if __name__ == "__main__":
    data = TensorDataset(torch.randint(100, (64, 12)), torch.randint(10, (64,)))
    for module in ({names}):
        train(module.Net(32, 10), DataLoader(data, batch_size=16))
"""


def write_project(parent: Path, models: tuple[str, ...]) -> Path:
    folder = parent / "generated"
    (folder / "models").mkdir(parents=True)
    stages = "".join(map(_STAGE.format, range(_STAGES)))
    built = "\n".join(f"{' ' * 16}Stage{number}(width, 4)," for number in range(_STAGES))
    for name in models:
        (folder / name).write_text(_HEAD + stages + _NET.format(built))
    (folder / "models" / "__init__.py").touch()
    names = ", ".join(Path(name).stem for name in models)
    (folder / "train.py").write_text(_TRAIN.format(names=names))
    return folder
