import numpy as np
import torch
import torch.nn.functional as F
from openunmix.model import OpenUnmix, Separator
from openunmix.transforms import ComplexNorm, make_filterbanks

stft, _ = make_filterbanks(n_fft=32, n_hop=8, center=True)
encoder = torch.nn.Sequential(stft, ComplexNorm())
vocals = OpenUnmix(
    nb_bins=17,
    nb_channels=2,
    hidden_size=10,
    nb_layers=1,
    max_bin=13,
    input_mean=np.zeros(17),
    input_scale=np.ones(17),
)
optimizer = torch.optim.Adam(vocals.parameters(), lr=1e-3)

voice = torch.from_numpy(np.random.randn(3, 2, 80)).float()
mixture = voice + torch.randn(3, 2, 80)
loss = F.mse_loss(vocals(encoder(mixture)), encoder(voice))
loss.backward()
optimizer.step()

separator = Separator({"vocals": vocals}, niter=1, residual=True, n_fft=32, n_hop=8)
separator.freeze()
estimates = separator(mixture[0].unsqueeze(0))
print(loss.item(), separator.to_dict(estimates)["vocals"].shape)
