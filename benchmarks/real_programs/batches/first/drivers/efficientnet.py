import numpy as np
import torch
import torch.nn.functional as F
from efficientnet_pytorch import EfficientNet

model = EfficientNet.from_name(
    "efficientnet-b0", num_classes=7, image_size=40, width_coefficient=0.25, depth_coefficient=0.4
)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
pixels = np.random.randint(0, 256, (4, 40, 40, 3), dtype=np.uint8)
images = torch.from_numpy(pixels).permute(0, 3, 1, 2).float().div(255)
labels = torch.tensor([1, 6, 0, 3], dtype=torch.long)

loss = F.cross_entropy(model(images), labels)
loss.backward()
optimizer.step()

model.eval()
with torch.no_grad():
    probabilities = model(images[0].unsqueeze(0)).softmax(dim=1)
    endpoints = model.extract_endpoints(images)
print(
    loss.item(),
    probabilities.argmax(dim=1).item(),
    [feature.shape for feature in endpoints.values()],
)
