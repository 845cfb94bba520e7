import numpy as np
import torch
from retinaface.box_utils import decode, decode_landm
from retinaface.multibox_loss import MultiBoxLoss
from retinaface.net import FPN, SSH, conv_bn, conv_dw
from retinaface.network import BboxHead, ClassHead, LandmarkHead
from retinaface.prior_box import priorbox
from torch import nn


class Detector(nn.Module):
    def __init__(self):
        super().__init__()
        self.stages = nn.ModuleList([conv_bn(3, 6, 2), conv_dw(6, 9, 2), conv_dw(9, 14, 2)])
        self.fpn = FPN([6, 9, 14], 20)
        self.ssh = SSH(20, 20)
        self.heads = nn.ModuleList([BboxHead(20, 2), ClassHead(20, 2), LandmarkHead(20, 2)])

    def forward(self, x):
        maps = {}
        for i, stage in enumerate(self.stages):
            x = stage(x)
            maps[str(i)] = x
        features = [self.ssh(level) for level in self.fpn(maps)]
        return [torch.cat([head(level) for level in features], dim=1) for head in self.heads]


model = Detector()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
priors = priorbox([[2, 4], [6, 8], [12, 16]], steps=[2, 4, 8], clip=False, image_size=(16, 24))
criterion = MultiBoxLoss(2, 0.35, True, 0, True, 7, 0.35, False, priors)

images = torch.rand(2, 3, 16, 24)
boxes = np.array([[0.1, 0.2, 0.4, 0.6], [0.5, 0.3, 0.9, 0.9], [0.2, 0.6, 0.4, 0.9]])
faces = torch.from_numpy(np.hstack([boxes, np.random.rand(3, 10), np.ones((3, 1))])).float()
box_loss, class_loss, landmark_loss = criterion(model(images), [faces, faces[:1]])
(2 * box_loss + class_loss + landmark_loss).backward()
optimizer.step()

model.eval()
with torch.no_grad():
    offsets, scores, marks = model(images[:1])
best = scores.squeeze(0).softmax(dim=-1)[:, 1].topk(5)[1]
print(
    decode(offsets[0], priors, [0.1, 0.2])[best], decode_landm(marks[0], priors, [0.1, 0.2])[best]
)
