import numpy as np
import torch
import torch.nn.functional as F
from pytorch_pretrained_biggan import BigGAN, BigGANConfig, one_hot_from_int

config = BigGANConfig(
    output_dim=16,
    z_dim=7,
    class_embed_dim=7,
    channel_width=5,
    layers=[(False, 16, 16), (True, 16, 8), (True, 8, 4), (False, 4, 2), (False, 2, 1)],
    attention_layer_position=2,
    n_stats=11,
)
model = BigGAN(config)
torch.nn.init.ones_(model.generator.bn.weight)
torch.nn.init.zeros_(model.generator.bn.bias)

classes = torch.from_numpy(one_hot_from_int([207, 8], batch_size=2))
noise = torch.from_numpy(np.clip(np.random.randn(2, 7), -2, 2)).float().requires_grad_()
photos = torch.from_numpy(np.random.uniform(-1, 1, (2, 16, 16, 3)).astype(np.float32))
optimizer = torch.optim.Adam([noise], lr=0.05)
loss = F.mse_loss(model(noise, classes, 0.45), photos.permute(0, 3, 1, 2))
loss.backward()
optimizer.step()

model.eval()
with torch.no_grad():
    image = model(noise.mean(dim=0, keepdim=True), classes[:1], 1.0)
print(loss.item(), ((image[0] + 1) * 127.5).to(torch.uint8).shape)
