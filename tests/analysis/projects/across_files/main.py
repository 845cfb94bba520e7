import models.small
import settings
import torch
from models import build
from models.heads import *

settings.WIDTH = 6
net = build("small")
features = net(torch.ones(2, 6))
net(torch.ones(2, 4))  # raises
pool(features.long())  # raises
torch.ones(3).view(len(pool(features)))  # raises
