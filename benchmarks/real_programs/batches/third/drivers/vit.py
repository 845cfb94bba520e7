import numpy as np
import torch
import torch.nn.functional as F
from pytorch_pretrained_vit import PRETRAINED_MODELS, ViT
from torch.utils.data import DataLoader, Dataset


class Photos(Dataset):
    def __init__(self, count):
        self.pixels = np.random.randint(0, 256, (count, 16, 24, 3), dtype=np.uint8)
        self.labels = [index % 7 for index in range(count)]

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, index):
        image = self.pixels[index].astype(np.float32) / 127.5 - 1
        return torch.from_numpy(image).permute(2, 0, 1), self.labels[index]


tiny = dict(patches=(8, 8), dim=20, ff_dim=28, num_heads=2, num_layers=2, representation_size=18)
PRETRAINED_MODELS["tiny"] = {"config": {**PRETRAINED_MODELS["B_16"]["config"], **tiny}}
model = ViT("tiny", load_repr_layer=True, image_size=(16, 24), num_classes=9)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
photos = Photos(10)
for images, labels in DataLoader(photos, batch_size=5, shuffle=True):
    optimizer.zero_grad()
    loss = F.cross_entropy(model(images), labels)
    loss.backward()
    optimizer.step()

model.eval()
with torch.no_grad():
    scores = model(photos[0][0].unsqueeze(0)).squeeze(0)
print(loss.item(), scores.softmax(dim=0)[scores.topk(3)[1]])
