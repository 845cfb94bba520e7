import numpy as np
import torch
import torch.nn.functional as F
from fast_gat import DenseGraphAttentionNetwork, GraphAttentionNetwork, GraphUtils

edges = {node: {(node - 1) % 9, (node + 1) % 9} for node in range(9)}
adjacency = GraphUtils.list_to_matrix(9, edges)
counts = np.random.poisson(2.0, (9, 5)) + 1
features = torch.from_numpy(counts / counts.sum(axis=1, keepdims=True)).float()
labels = torch.tensor(np.arange(9) % 4, dtype=torch.long)
is_held_out = torch.arange(9) >= 6

encoder = DenseGraphAttentionNetwork(depth=2, heads=3, input_dim=5, inner_dim=7)
classifier = torch.nn.Linear(5, 4)
optimizer = torch.optim.Adam([*encoder.parameters(), *classifier.parameters()], lr=5e-3)
logits = classifier(encoder(features, adjacency))
loss = F.cross_entropy(logits[~is_held_out], labels[~is_held_out])
loss.backward()
optimizer.step()

sparse = GraphAttentionNetwork(depth=1, heads=2, input_dim=5, inner_dim=7)
with torch.no_grad():
    guesses = classifier(sparse(features, edges))[is_held_out].argmax(dim=1)
print(loss.item(), (guesses == labels[is_held_out]).float().mean())
