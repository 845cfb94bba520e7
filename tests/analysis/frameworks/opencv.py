import cv2
import numpy as np
import torch
from torch import nn

# %% an image that is read, resized and scaled
image = cv2.cvtColor(cv2.imread(f"{FOLDER}/photos/cats/cat.png"), cv2.COLOR_BGR2RGB)
pixels = torch.from_numpy(cv2.resize(image, (6, 4)))
grey = torch.from_numpy(cv2.resize(cv2.imread(f"{FOLDER}/photos/cats/cat.png", 0), (6, 4)))
scaled = torch.from_numpy(cv2.resize(image, (6, 4)) / 255)
nn.Linear(3, 2)(scaled)  # raises

# %% one channel loses its axis
flat = torch.from_numpy(cv2.resize(np.zeros((4, 4, 1), np.float32), (2, 3)))
doubled = torch.from_numpy(cv2.resize(np.zeros((4, 4)), (0, 0), fx=2, fy=2))  # unsized
