"""Standardised NumPy features are float64 and the layer weights are float32."""

import numpy as np
import torch
import torch.nn as nn


def broken() -> object:
    table = np.random.rand(10, 4)
    table = (table - table.mean(axis=0)) / table.std(axis=0)
    x = torch.from_numpy(table)
    layer = nn.Linear(4, 2)
    return layer(x)  # bug


def fixed() -> object:
    table = np.random.rand(10, 4)
    table = (table - table.mean(axis=0)) / table.std(axis=0)
    x = torch.from_numpy(table)
    x = x.float()
    layer = nn.Linear(4, 2)
    return layer(x)
