import numpy as np
import torch
from torchreid.reid.losses import CrossEntropyLoss, TripletLoss
from torchreid.reid.metrics.accuracy import accuracy
from torchreid.reid.metrics.distance import compute_distance_matrix
from torchreid.reid.models.osnet import OSBlock, OSNet

model = OSNet(
    num_classes=5,
    blocks=[OSBlock] * 3,
    layers=[1, 1, 1],
    channels=[12, 64, 72, 80],
    feature_dim=22,
    loss="triplet",
)
optimizer = torch.optim.Adam(model.parameters(), lr=3e-4)

crops = np.random.randint(0, 256, (6, 32, 16, 3), dtype=np.uint8)
images = torch.from_numpy(crops.transpose(0, 3, 1, 2) / 255).float()
people = torch.tensor([0, 0, 3, 3, 4, 4], dtype=torch.long)
logits, features = model(images)
loss = TripletLoss(margin=0.3)(features, people) + CrossEntropyLoss(5, use_gpu=False)(
    logits, people
)
loss.backward()
optimizer.step()

model.eval()
with torch.no_grad():
    distances = compute_distance_matrix(model(images[:2]), model(images[2:]))
print(loss.item(), accuracy(logits, people)[0].item(), people[2:][distances.argmin(dim=1)])
