import torch
from torch import nn
from torchvision_yolov3.darknet import BasicBlock
from torchvision_yolov3.loss import YOLOLoss
from torchvision_yolov3.transform import YOLOTransform

anchors = [[4, 6], [9, 7], [12, 15]]
transform = YOLOTransform((24, 24), conf_thresh=0.05, nms_thresh=0.1, max_detections=9)
network = nn.Sequential(
    nn.Conv2d(3, 14, 4, stride=4), BasicBlock(14, [7, 14]), nn.Conv2d(14, len(anchors) * 11, 1)
)
head = YOLOLoss(num_classes=7, input_size=(24, 24), anchors=anchors)
optimizer = torch.optim.SGD(network.parameters(), lr=1e-3)

photos = [torch.rand(3, 30, 40), torch.rand(3, 36, 28)]
targets = [
    {
        "boxes": torch.tensor([[2.0, 3, 14, 20], [10, 8, 26, 28]]),
        "labels": torch.tensor([1, label], dtype=torch.int64),
    }
    for label in (4, 6)
]
images, boxes = transform(photos, targets)
loss = sum(head(network(images), boxes))
loss.backward()
optimizer.step()

for module in transform, network, head:
    module.eval()
with torch.no_grad():
    predictions = head(network(transform(photos[:1], None)[0]), None).squeeze(0)
print(loss.item(), predictions[predictions[:, 4].argmax(), :4])
