import numpy as np
import torch
from skimage import color, transform

pixels = np.zeros((6, 8, 3), np.uint8)

# %% bytes become float64
x = torch.from_numpy(transform.resize(pixels, (4, 5)))
y = torch.from_numpy(color.rgb2gray(pixels))
torch.nn.Conv2d(3, 1, 1)(x.permute(2, 0, 1))  # raises

# %% narrow floats stay narrow
x = torch.from_numpy(transform.resize(pixels.astype(np.float32), (4, 5)))
y = torch.from_numpy(color.rgb2gray(pixels.astype(np.float16)))
z = torch.from_numpy(transform.resize(pixels, (4, 5), order=0, preserve_range=True))  # inexact
