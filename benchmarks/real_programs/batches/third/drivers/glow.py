import normflows as nf
import numpy as np
import torch

bases, levels, merges = [], [], []
for level, shape in enumerate([(24, 2, 3), (6, 4, 6)]):
    channels = 3 * 2 ** (3 - level)
    levels.append([nf.flows.GlowBlock(channels, 10), nf.flows.Squeeze()])
    bases.append(nf.distributions.ClassCondDiagGaussian(shape, 7))
    if level > 0:
        merges.append(nf.flows.Merge())
model = nf.MultiscaleFlow(bases, levels, merges)
optimizer = torch.optim.Adamax(model.parameters(), lr=1e-3)

pixels = np.random.randint(0, 256, (5, 8, 12, 3), dtype=np.uint8)
images = torch.from_numpy(pixels).permute(0, 3, 1, 2).float() / 256
labels = torch.tensor([0, 6, 2, 2, 4], dtype=torch.long)
loss = model.forward_kld(images + torch.rand_like(images) / 256, labels)
loss.backward()
optimizer.step()

with torch.no_grad():
    samples, log_density = model.sample(y=labels[:2])
print(loss.item(), samples.clamp(0, 1).shape, log_density)
