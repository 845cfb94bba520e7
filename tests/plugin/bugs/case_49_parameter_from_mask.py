"""A fixed byte mask is wrapped in a Parameter, which asks for gradients by default."""

import numpy as np
import torch
import torch.nn as nn


def broken() -> object:
    head = nn.Linear(8, 6)
    allowed = torch.from_numpy(np.eye(6)).byte()
    head.allowed = nn.Parameter(allowed)  # bug
    return sorted(head.state_dict())


def fixed() -> object:
    head = nn.Linear(8, 6)
    allowed = torch.from_numpy(np.eye(6)).byte()
    head.allowed = nn.Parameter(allowed, requires_grad=False)
    return sorted(head.state_dict())
