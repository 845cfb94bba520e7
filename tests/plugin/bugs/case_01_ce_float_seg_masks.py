"""Segmentation masks leave the loader as floats but the loss wants class indices."""

import torch
import torch.nn as nn
from torch.utils.data import DataLoader, TensorDataset


def broken() -> object:
    images = torch.rand(4, 3, 8, 8)
    masks = (torch.rand(4, 8, 8) * 3).floor()
    net, criterion = nn.Conv2d(3, 3, 1), nn.CrossEntropyLoss()
    total = 0.0
    for image, mask in DataLoader(TensorDataset(images, masks), batch_size=2):
        total += criterion(net(image), mask).item()  # bug
    return total


def fixed() -> object:
    images = torch.rand(4, 3, 8, 8)
    masks = (torch.rand(4, 8, 8) * 3).floor()
    net, criterion = nn.Conv2d(3, 3, 1), nn.CrossEntropyLoss()
    total = 0.0
    for image, mask in DataLoader(TensorDataset(images, masks), batch_size=2):
        total += criterion(net(image), mask.long()).item()
    return total
