import torch
from pytorchyolo.models import load_model
from pytorchyolo.utils.loss import compute_loss
from pytorchyolo.utils.utils import box_iou, get_batch_statistics, xywh2xyxy

CONFIG = """[net] batch=2 subdivisions=1 width=32 height=32 channels=3 momentum=0.9 decay=0.0005
learning_rate=0.001 burn_in=1 max_batches=9 policy=steps steps=4,8 scales=.1,.1
[convolutional] batch_normalize=1 filters=10 size=3 stride=2 activation=leaky
[maxpool] size=2 stride=2
[convolutional] batch_normalize=1 filters=10 size=3 stride=1 activation=leaky
[shortcut] from=-2 [route] layers=-1,-3
[convolutional] filters=27 size=1 stride=1 activation=linear
[yolo] mask=0,1,2 anchors=6,8,10,14,20,16 classes=4"""
with open("tiny.cfg", "w") as file:
    file.write("\n".join(CONFIG.split()))

model = load_model("tiny.cfg").cpu()
images = torch.rand(2, 3, 32, 32)
targets = torch.tensor(
    [[0, 1, 0.5, 0.5, 0.3, 0.4], [1, 3, 0.3, 0.6, 0.2, 0.3], [1, 0, 0.7, 0.2, 0.4, 0.3]]
)
loss, parts = compute_loss(model(images), targets, model)
loss.backward()

model.eval()
with torch.no_grad():
    predictions = model(images)[0]
best = predictions[predictions[:, 4].topk(5)[1]]
classes = best[:, 5:].max(1, keepdim=True)[1]
detections = torch.cat([xywh2xyxy(best[:, :4]), best[:, 4:5], classes.float()], 1)
targets[:, 2:] = xywh2xyxy(targets[:, 2:]) * 32
print(
    parts,
    box_iou(detections[:, :4], targets[:, 2:]),
    get_batch_statistics([detections], targets, 0.5),
)
