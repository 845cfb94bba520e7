"""Outputs of a bfloat16 model are widened only after the export to NumPy."""

import numpy as np
import torch
import torch.nn as nn


def broken() -> object:
    model = nn.Sequential(nn.Embedding(20, 8), nn.Linear(8, 2)).to(torch.bfloat16)
    with torch.inference_mode():
        logits = model(torch.tensor([3, 7, 11]))
    table = logits.cpu().numpy().astype(np.float32)  # bug
    return table.argmax(axis=1)


def fixed() -> object:
    model = nn.Sequential(nn.Embedding(20, 8), nn.Linear(8, 2)).to(torch.bfloat16)
    with torch.inference_mode():
        logits = model(torch.tensor([3, 7, 11]))
    table = logits.to(torch.float32).cpu().numpy()
    return table.argmax(axis=1)
