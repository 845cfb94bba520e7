import numpy as np
import torch
from nbeats_pytorch.model import NBeatsNet

series = np.sin(np.arange(60) / 3) + 0.1 * np.random.randn(60)
windows = np.stack([series[start : start + 17] for start in range(0, 42, 3)])
past, future = windows[:, :12], windows[:, 12:]

model = NBeatsNet(
    device=torch.device("cuda"),
    stack_types=("trend", "seasonality", "generic"),
    nb_blocks_per_stack=2,
    forecast_length=5,
    backcast_length=12,
    thetas_dim=(3, 8, 6),
    hidden_layer_units=16,
)
model.compile(loss="mae", optimizer="adam")
# It does not move the targets of validation itself.
validation = past[:4], torch.tensor(future[:4]).cuda()
model.fit(past, future, validation, epochs=1, batch_size=7)
