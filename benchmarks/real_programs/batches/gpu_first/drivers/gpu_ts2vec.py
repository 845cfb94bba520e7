import numpy as np
from ts2vec import TS2Vec

config = dict(output_dims=10, hidden_dims=7, depth=2, batch_size=4, max_train_length=16)
series = np.cumsum(np.random.randn(8, 21, 3), axis=1)
series = (series - series.mean(axis=(0, 1))) / series.std(axis=(0, 1))

model = TS2Vec(input_dims=series.shape[-1], device="cuda", **config)
losses = model.fit(series, n_epochs=1)

whole = model.encode(series, encoding_window="full_series")
sliding = model.encode(series, causal=True, sliding_length=7, sliding_padding=5)
print(losses, whole.shape, sliding.shape)
