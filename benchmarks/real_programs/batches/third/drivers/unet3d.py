from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from unet import UNet, UNet2D


@dataclass
class Config:
    modalities: int = 4
    tissues: int = 5
    width: int = 6
    learning_rate: float = 1e-3


def dice_loss(probabilities, one_hot):
    overlap = (probabilities * one_hot).flatten(2).sum(dim=2)
    total = (probabilities + one_hot).flatten(2).sum(dim=2)
    return 1 - (2 * overlap / (total + 1e-6)).mean()


config = Config()
model = UNet(
    in_channels=config.modalities,
    out_classes=config.tissues,
    dimensions=3,
    num_encoding_blocks=3,
    out_channels_first_layer=config.width,
    normalization="batch",
    upsampling_type="linear",
    residual=True,
    padding=1,
)
optimizer = torch.optim.AdamW(model.parameters(), lr=config.learning_rate)

scans = np.random.rand(2, config.modalities, 8, 12, 16)
scans = torch.from_numpy((scans - scans.mean()) / scans.std()).float()
labels = torch.from_numpy(
    np.random.randint(0, config.tissues, (2, 8, 12, 16)).astype(np.uint8)
).long()
logits = model(scans)
one_hot = F.one_hot(labels, config.tissues).permute(0, 4, 1, 2, 3)
loss = F.cross_entropy(logits, labels) + dice_loss(logits.softmax(dim=1), one_hot)
loss.backward()
optimizer.step()

planar = UNet2D(num_encoding_blocks=2, out_channels_first_layer=7).eval()
with torch.no_grad():
    mask = planar(torch.rand(28, 36)[None, None]).argmax(dim=1)
print(loss.item(), mask.shape)
