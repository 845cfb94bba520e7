"""True division turns flat beam positions into floats that are then used to index."""

import torch
import torch.nn.functional as F


def broken() -> object:
    beams, vocab = 3, 10
    history = torch.zeros(beams, 1, dtype=torch.long)
    log_probs = F.log_softmax(torch.randn(beams, vocab), dim=1)
    best, flat = log_probs.view(-1).topk(beams)
    parent = flat / vocab
    token = flat % vocab
    return torch.cat([history[parent], token.unsqueeze(1)], dim=1)  # bug


def fixed() -> object:
    beams, vocab = 3, 10
    history = torch.zeros(beams, 1, dtype=torch.long)
    log_probs = F.log_softmax(torch.randn(beams, vocab), dim=1)
    best, flat = log_probs.view(-1).topk(beams)
    parent = flat // vocab
    token = flat % vocab
    return torch.cat([history[parent], token.unsqueeze(1)], dim=1)
