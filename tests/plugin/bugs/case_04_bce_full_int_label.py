"""An integer fill value makes the GAN targets int64, which BCELoss rejects."""

import torch
import torch.nn as nn


def broken() -> object:
    genuine = 1
    critic = nn.Sequential(nn.Linear(8, 1), nn.Sigmoid())
    bce = nn.BCELoss()
    batch = torch.randn(4, 8)
    target = torch.full((batch.size(0),), genuine)
    verdict = critic(batch).view(-1)
    return bce(verdict, target)  # bug


def fixed() -> object:
    genuine = 1.0
    critic = nn.Sequential(nn.Linear(8, 1), nn.Sigmoid())
    bce = nn.BCELoss()
    batch = torch.randn(4, 8)
    target = torch.full((batch.size(0),), genuine)
    verdict = critic(batch).view(-1)
    return bce(verdict, target)
