import numpy as np
import torch
from wavenet_vocoder import WaveNet
from wavenet_vocoder.mixture import discretized_mix_logistic_loss

hparams = {
    "out_channels": 9,
    "layers": 2,
    "stacks": 1,
    "residual_channels": 10,
    "gate_channels": 16,
    "skip_out_channels": 11,
    "cin_channels": 7,
    "gin_channels": 5,
    "n_speakers": 4,
    "upsample_conditional_features": True,
    "upsample_scales": [3],
    "scalar_input": True,
}
model = WaveNet(**hparams)
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)

waveforms = torch.from_numpy(np.random.uniform(-1, 1, (2, 18)).astype(np.float32))
mels = torch.FloatTensor(np.random.rand(2, 6, 7)).transpose(1, 2)
speakers = torch.LongTensor([0, 3])
predicted = model(waveforms.unsqueeze(1), c=mels, g=speakers)
loss = discretized_mix_logistic_loss(predicted[:, :, :-1], waveforms[:, 1:, None])
loss.backward()
optimizer.step()

model.eval()
model.make_generation_fast_()
with torch.no_grad():
    speech = model.incremental_forward(c=mels[:1, :, :2], g=speakers[:1], T=6)
print(loss.item(), speech.view(-1).numpy())
