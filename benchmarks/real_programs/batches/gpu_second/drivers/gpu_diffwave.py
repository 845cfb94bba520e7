import numpy as np
import torch
from diffwave.dataset import Collator
from diffwave.inference import predict
from diffwave.learner import DiffWaveLearner
from diffwave.model import DiffWave
from diffwave.params import params
from torch.utils.data import DataLoader

params.override(
    {
        "batch_size": 3,
        "n_mels": 7,
        "crop_mel_frames": 2,
        "residual_layers": 2,
        "residual_channels": 5,
        "inference_noise_schedule": [0.001, 0.05],
    }
)
clips = [
    {
        "audio": np.random.uniform(-1, 1, 4 * 256).astype(np.float32),
        "spectrogram": np.random.rand(4, 7).astype(np.float32),
    }
    for _ in range(6)
]
loader = DataLoader(clips, batch_size=params.batch_size, collate_fn=Collator(params).collate)

model = DiffWave(params).cuda()
optimizer = torch.optim.Adam(model.parameters(), lr=params.learning_rate)
learner = DiffWaveLearner("model", model, loader, optimizer, params)
learner.is_master = False
learner.train(max_steps=2)
learner.save_to_checkpoint()

spectrogram = torch.from_numpy(np.random.rand(7, 4)).float()
audio, rate = predict(spectrogram, "model", fast_sampling=True)
