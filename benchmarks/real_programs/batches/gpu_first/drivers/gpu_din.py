import numpy as np
from torch_rechub.basic.features import SequenceFeature, SparseFeature
from torch_rechub.models.ranking.din import DIN
from torch_rechub.trainers.ctr_trainer import CTRTrainer
from torch_rechub.utils.data import DataGenerator

columns = {
    "user": np.random.randint(0, 11, 20),
    "item": np.random.randint(1, 30, 20),
    "history": np.random.randint(0, 30, (20, 7)),
}
clicked = np.random.randint(0, 2, 20)
train, _, test = DataGenerator(columns, clicked).generate_dataloader(
    split_ratio=[0.5, 0.25], batch_size=5
)

model = DIN(
    features=[SparseFeature("user", vocab_size=11, embed_dim=4)],
    history_features=[
        SequenceFeature("history", vocab_size=30, embed_dim=6, pooling="concat", shared_with="item")
    ],
    target_features=[SparseFeature("item", vocab_size=30, embed_dim=6)],
    mlp_params={"dims": [12, 9]},
    attention_mlp_params={"dims": [10], "use_softmax": True},
)
trainer = CTRTrainer(
    model, n_epoch=1, device="cuda:0", regularization_params={"embedding_l2": 1e-4}
)
trainer.fit(train)
print(trainer.predict(model, test))
