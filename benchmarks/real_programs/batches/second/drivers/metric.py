import numpy as np
import torch
from pytorch_metric_learning.distances import LpDistance
from pytorch_metric_learning.losses.proxy_anchor_loss import ProxyAnchorLoss
from pytorch_metric_learning.losses.triplet_margin_loss import TripletMarginLoss
from pytorch_metric_learning.miners.multi_similarity_miner import MultiSimilarityMiner
from torch import nn

embedder = nn.Sequential(nn.Linear(15, 11), nn.ReLU(), nn.Linear(11, 6))
miner = MultiSimilarityMiner(epsilon=0.1)
triplet_loss = TripletMarginLoss(margin=0.2)
proxy_loss = ProxyAnchorLoss(num_classes=4, embedding_size=6)
optimizer = torch.optim.Adam([*embedder.parameters(), *proxy_loss.parameters()], lr=1e-3)

images = torch.from_numpy(np.random.rand(12, 3, 5)).float()
labels = torch.arange(12) // 3
embeddings = embedder(images.flatten(1))
loss = triplet_loss(embeddings, labels, miner(embeddings, labels)) + proxy_loss(embeddings, labels)
loss.backward()
optimizer.step()

with torch.no_grad():
    nearest = LpDistance()(embeddings[:2], embeddings[2:]).argmin(dim=1)
print(loss.item(), labels[2:][nearest])
