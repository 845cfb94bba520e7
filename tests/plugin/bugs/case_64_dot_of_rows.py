"""An attention score uses dot on one-row matrices rather than on vectors."""

import torch


def match(query: torch.Tensor, key: torch.Tensor) -> torch.Tensor:
    return query.dot(key)


def broken() -> object:
    decoder_state = torch.randn(1, 8)
    encoded = torch.randn(5, 1, 8)
    scores = [match(decoder_state, encoded[t]) for t in range(5)]  # bug
    return torch.stack(scores).softmax(0)


def fixed() -> object:
    decoder_state = torch.randn(1, 8)
    encoded = torch.randn(5, 1, 8)
    scores = [match(decoder_state[0], encoded[t, 0]) for t in range(5)]
    return torch.stack(scores).softmax(0)
