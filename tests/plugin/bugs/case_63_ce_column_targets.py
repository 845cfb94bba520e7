"""Class labels sliced as a column keep an extra axis the loss does not accept."""

import numpy as np
import torch
import torch.nn as nn


def broken() -> object:
    table = np.hstack([np.random.rand(6, 4), np.random.randint(0, 2, (6, 1))])
    x = torch.from_numpy(table[:, :4]).float()
    y = torch.from_numpy(table[:, 4:]).long()
    net, criterion = nn.Linear(4, 2), nn.CrossEntropyLoss()
    return criterion(net(x), y)  # bug


def fixed() -> object:
    table = np.hstack([np.random.rand(6, 4), np.random.randint(0, 2, (6, 1))])
    x = torch.from_numpy(table[:, :4]).float()
    y = torch.from_numpy(table[:, 4:]).long()
    y = y.squeeze(1)
    net, criterion = nn.Linear(4, 2), nn.CrossEntropyLoss()
    return criterion(net(x), y)
