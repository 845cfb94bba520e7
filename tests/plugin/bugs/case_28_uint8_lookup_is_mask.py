"""A uint8 label raster used on a lookup table is taken for a mask."""

import numpy as np
import torch


def broken() -> object:
    lookup = torch.zeros(256, dtype=torch.long)
    lookup[[5, 24, 36]] = torch.arange(1, 4)
    raster = np.random.choice([0, 5, 24, 36], size=(1, 8, 8)).astype(np.uint8)
    codes = torch.from_numpy(raster)
    return lookup[codes]  # bug


def fixed() -> object:
    lookup = torch.zeros(256, dtype=torch.long)
    lookup[[5, 24, 36]] = torch.arange(1, 4)
    raster = np.random.choice([0, 5, 24, 36], size=(1, 8, 8)).astype(np.uint8)
    codes = torch.from_numpy(raster)
    return lookup[codes.long()]
