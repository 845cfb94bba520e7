import argparse

import numpy as np
import torch
import torch.nn.functional as F
from denoiser.augment import Remix, Shift
from denoiser.demucs import Demucs

parser = argparse.ArgumentParser()
parser.add_argument("--hidden", type=int, default=5)
parser.add_argument("--depth", type=int, default=2)
parser.add_argument("--shift", type=int, default=7)
args = parser.parse_args([])

model = Demucs(hidden=args.hidden, depth=args.depth, resample=2, causal=False)
augment = torch.nn.Sequential(Remix(), Shift(args.shift, same=True))
optimizer = torch.optim.Adam(model.parameters(), lr=3e-4)

tones = np.sin(np.outer([0.1, 0.2, 0.3], np.arange(90)))
clean = torch.from_numpy(tones).float().unsqueeze(1)
noisy = clean + 0.1 * torch.randn(3, 1, 90)
noise, clean = augment(torch.stack([noisy - clean, clean]))
loss = F.l1_loss(model(noise + clean), clean)
loss.backward()
optimizer.step()

model.eval()
with torch.no_grad():
    enhanced = model(noisy[0])
print(loss.item(), enhanced.squeeze().numpy().std())
