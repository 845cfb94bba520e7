import numpy as np
import torch
from denoising_diffusion_pytorch.denoising_diffusion_pytorch_1d import (
    Dataset1D,
    GaussianDiffusion1D,
    Unet1D,
)
from torch.utils.data import DataLoader

unet = Unet1D(dim=8, dim_mults=(1, 2), channels=3, attn_dim_head=7, attn_heads=2)
diffusion = GaussianDiffusion1D(unet, seq_length=12, timesteps=4, objective="pred_v")
optimizer = torch.optim.Adam(diffusion.parameters(), lr=8e-5)

signals = torch.from_numpy(np.random.rand(5, 12, 3)).float().permute(0, 2, 1)
for batch in DataLoader(Dataset1D(signals), batch_size=5, shuffle=True):
    loss = diffusion(batch)
    loss.backward()
    optimizer.step()

print(loss.item(), diffusion.sample(batch_size=2).shape)
