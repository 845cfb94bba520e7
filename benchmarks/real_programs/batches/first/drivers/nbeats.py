import numpy as np
import torch
import torch.nn.functional as F
from nbeats_pytorch.model import NBeatsNet

series = np.sin(np.arange(60) / 3) + 0.1 * np.random.randn(60)
windows = np.stack([series[start : start + 17] for start in range(0, 42, 3)])
past, future = windows[:, :12], windows[:, 12:]

model = NBeatsNet(
    stack_types=("trend", "seasonality", "generic"),
    nb_blocks_per_stack=2,
    forecast_length=5,
    backcast_length=12,
    thetas_dim=(3, 8, 6),
    hidden_layer_units=16,
)
model.compile(loss="mae", optimizer="adam")
model.fit(past, future, validation_data=(past[:4], future[:4]), epochs=1, batch_size=7)

backcast, forecast = model(torch.from_numpy(past).float().unsqueeze(-1))
loss = F.mse_loss(forecast, torch.tensor(future, dtype=torch.float32)) + backcast.pow(2).mean()
loss.backward()
print(loss.item(), model.predict(past[:2]))
