import numpy as np
from deepctr_torch.inputs import DenseFeat, SparseFeat, VarLenSparseFeat
from deepctr_torch.models.fibinet import FiBiNET

columns = [
    SparseFeat("user", 13, embedding_dim=6),
    SparseFeat("film", 17, embedding_dim=6),
    VarLenSparseFeat(SparseFeat("genres", 9, embedding_dim=6), maxlen=4, combiner="mean"),
    DenseFeat("age", 1),
]
data = {
    "user": np.random.randint(0, 13, 14),
    "film": np.random.randint(0, 17, 14),
    "genres": np.random.randint(0, 9, (14, 4)),
    "age": np.random.rand(14),
}
clicked = np.random.randint(0, 2, (14, 1))

model = FiBiNET(columns, columns, dnn_hidden_units=(11, 10), task="binary", device="cpu")
model.compile("adam", "binary_crossentropy")
history = model.fit(data, clicked, batch_size=7, epochs=1, verbose=0)
print(history.history, model.predict(data, batch_size=5))
