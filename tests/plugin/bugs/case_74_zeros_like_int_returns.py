"""A buffer shaped like integer rewards drops the fractions of discounted returns."""

import torch


def broken() -> object:
    payoff = torch.tensor([0, 0, 0, 1])
    discounted = torch.zeros_like(payoff)
    running = torch.tensor(0.0)
    for step in reversed(range(len(payoff))):
        running = payoff[step] + 0.5 * running
        discounted[step] = running  # bug
    return discounted.tolist()


def fixed() -> object:
    payoff = torch.tensor([0, 0, 0, 1])
    discounted = torch.zeros_like(payoff, dtype=torch.float32)
    running = torch.tensor(0.0)
    for step in reversed(range(len(payoff))):
        running = payoff[step] + 0.5 * running
        discounted[step] = running
    return discounted.tolist()
