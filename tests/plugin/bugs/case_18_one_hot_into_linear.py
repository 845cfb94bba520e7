"""One-hot encoded actions are int64 and cannot be fed straight to a network."""

import torch
import torch.nn as nn
import torch.nn.functional as F


def broken() -> object:
    policy = torch.distributions.Categorical(logits=torch.randn(4, 5))
    action = policy.sample()
    encoded = F.one_hot(action, num_classes=5)
    critic = nn.Linear(5, 1)
    return critic(encoded)  # bug


def fixed() -> object:
    policy = torch.distributions.Categorical(logits=torch.randn(4, 5))
    action = policy.sample()
    encoded = F.one_hot(action, num_classes=5).float()
    critic = nn.Linear(5, 1)
    return critic(encoded)
