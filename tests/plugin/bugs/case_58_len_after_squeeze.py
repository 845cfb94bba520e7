"""With one surviving box a bare squeeze leaves a scalar that has no length."""

import torch


def broken() -> object:
    confidence = torch.tensor([0.1, 0.9, 0.05, 0.15])
    kept = (confidence > 0.2).nonzero().squeeze()
    if len(kept) < 2:  # bug
        kept = confidence.argsort(descending=True)[:2]
    return kept


def fixed() -> object:
    confidence = torch.tensor([0.1, 0.9, 0.05, 0.15])
    kept = (confidence > 0.2).nonzero().squeeze(1)
    if len(kept) < 2:
        kept = confidence.argsort(descending=True)[:2]
    return kept
