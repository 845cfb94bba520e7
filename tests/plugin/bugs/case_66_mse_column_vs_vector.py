"""A column of predictions broadcasts against flat targets, so a perfect fit has loss."""

import torch
import torch.nn as nn
import torch.nn.functional as F


def broken() -> object:
    x = torch.arange(4.0).unsqueeze(1)
    y = torch.arange(4.0)
    model = nn.Linear(1, 1, bias=False)
    nn.init.ones_(model.weight)
    return F.mse_loss(model(x), y).item()  # bug


def fixed() -> object:
    x = torch.arange(4.0).unsqueeze(1)
    y = torch.arange(4.0)
    model = nn.Linear(1, 1, bias=False)
    nn.init.ones_(model.weight)
    return F.mse_loss(model(x).squeeze(1), y).item()
