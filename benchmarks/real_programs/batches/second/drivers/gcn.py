import numpy as np
from deeprobust.graph.defense.gcn import GCN
from deeprobust.graph.global_attack import PGDAttack
from deeprobust.graph.utils import to_tensor

edges = np.triu(np.random.rand(14, 14) < 0.3, 1)
adj, features, labels = to_tensor(
    (edges | edges.T).astype(np.float32), np.random.rand(14, 9), np.arange(14) % 3
)
train, validation, test = np.arange(7), np.arange(7, 12), np.arange(12, 14)

victim = GCN(nfeat=9, nhid=6, nclass=3, device="cpu")
victim.fit(features, adj, labels, train, validation, train_iters=2)

attacker = PGDAttack(model=victim, nnodes=14, loss_type="CE", device="cpu")
attacker.attack(features, adj, labels, train, n_perturbations=4, epochs=2)
print(victim.test(test), victim.predict(features, attacker.modified_adj).argmax(dim=1))
