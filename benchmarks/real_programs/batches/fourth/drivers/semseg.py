import numpy as np
import torch
from mit_semseg.models import SegmentationModule
from mit_semseg.models.mobilenet import MobileNetV2
from mit_semseg.models.models import C1DeepSup, MobileNetV2Dilated
from torch import nn

encoder = MobileNetV2Dilated(MobileNetV2(n_class=2, width_mult=0.25), dilate_scale=8)
decoder = C1DeepSup(num_class=7, fc_dim=80)
model = SegmentationModule(encoder, decoder, nn.NLLLoss(ignore_index=-1), deep_sup_scale=0.4)
optimizer = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.9)

pixels = np.float32(np.random.randint(0, 256, (2, 32, 40, 3))) / 255
images = torch.from_numpy(pixels.transpose((0, 3, 1, 2)).copy())
labels = torch.from_numpy(np.random.randint(0, 8, (2, 4, 5)).astype(np.uint8)).long() - 1
loss, accuracy = model({"img_data": images, "seg_label": labels})
loss.backward()
optimizer.step()

model.eval()
decoder.use_softmax = True
with torch.no_grad():
    scores = model({"img_data": images[0].unsqueeze(0)}, segSize=(32, 40))
print(loss.item(), accuracy.item(), scores.max(dim=1)[1].squeeze(0).numpy())
