import torch
from k_diffusion import layers, sampling, utils
from k_diffusion.models import ImageDenoiserModelV1

unet = ImageDenoiserModelV1(
    3, 20, depths=[1, 1], channels=[32, 64], self_attn_depths=[False, True], mapping_cond_dim=5
)
model = layers.Denoiser(unet, sigma_data=0.5)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)

images = torch.rand(2, 3, 8, 8) * 2 - 1
condition = torch.nn.functional.one_hot(torch.tensor([1, 4], dtype=torch.long), 5).float()
sigma = utils.rand_log_normal([2], loc=-1.2, scale=1.2)
loss = model.loss(images, torch.randn_like(images), sigma, mapping_cond=condition).mean()
loss.backward()
optimizer.step()

model.eval()
sigmas = sampling.get_sigmas_karras(3, 0.01, 80.0)
noise = torch.randn(2, 3, 8, 8) * sigmas[0]
slow = sampling.sample_heun(model, noise, sigmas, extra_args={"mapping_cond": condition})
fast = sampling.sample_dpmpp_2m(model, noise, sigmas, extra_args={"mapping_cond": condition})
print(loss.item(), slow.shape, fast.shape)
