"""Similarity scores in bfloat16 are exported to NumPy, which has no such dtype."""

import numpy as np
import torch
import torch.nn.functional as F


def broken() -> object:
    queries = F.normalize(torch.randn(2, 8), dim=1).to(torch.bfloat16)
    passages = F.normalize(torch.randn(5, 8), dim=1).to(torch.bfloat16)
    similarity = queries @ passages.T
    row = similarity[0].cpu().numpy()  # bug
    return np.argsort(-row)[:3]


def fixed() -> object:
    queries = F.normalize(torch.randn(2, 8), dim=1).to(torch.bfloat16)
    passages = F.normalize(torch.randn(5, 8), dim=1).to(torch.bfloat16)
    similarity = queries @ passages.T
    row = similarity[0].float().cpu().numpy()
    return np.argsort(-row)[:3]
