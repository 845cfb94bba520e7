import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader
from torchvision import datasets, models, transforms

# %% digits
steps = transforms.Compose([transforms.ToTensor(), transforms.Normalize((0.5,), (0.5,))])
digits = datasets.MNIST(FOLDER, train=False, transform=steps)
images, labels = next(iter(DataLoader(digits, batch_size=8)))
nn.Conv2d(3, 4, 3)(images)  # raises

# %% a folder of photos
steps = [transforms.Resize(12), transforms.CenterCrop((10, 8)), transforms.RandomHorizontalFlip()]
steps += [transforms.Grayscale(), transforms.ToTensor(), transforms.Lambda(lambda x: x.double())]
photo, _ = datasets.ImageFolder(f"{FOLDER}/photos", transforms.Compose(steps))[0]
transforms.Normalize([0.5, 0.5, 0.5], [1, 1, 1])(photo)  # raises

# %% an image that is opened by hand
image = Image.open(f"{FOLDER}/photos/cats/cat.png").convert("RGB")
small = transforms.Resize((6, 4))(image)
pixels = transforms.PILToTensor()(small)
transforms.Normalize(0.5, 0.5)(pixels)  # raises
transforms.Normalize(0.5, 0.5)(small)  # raises
transforms.ToTensor()(pixels)  # raises

# %% arrays and tensors
scaled = transforms.ToTensor()(np.zeros((5, 7, 3), dtype=np.uint8))
kept = transforms.ToTensor()(np.zeros((5, 7)))
cropped = transforms.RandomResizedCrop(4)(torch.rand(2, 3, 9, 9))
square = transforms.Resize(5)(torch.rand(3, 9, 9))

# %% a model is read from its source
network = models.resnet18(weights=None)
scores = network(torch.rand(2, 3, 32, 32))
network.fc = nn.Sequential(nn.Flatten(0))
flat = network(torch.rand(2, 3, 32, 32))
network(torch.rand(2, 1, 32, 32))  # raises

# %% models are named in other ways, and cut short
whole = models.__dict__["alexnet"]()(torch.rand(1, 3, 64, 64))
trunk = nn.Sequential(*list(models.resnet34(pretrained=False).children())[:-2])
maps = trunk(torch.rand(2, 3, 32, 32))

# %% images to and from arrays
grey = Image.fromarray(np.zeros((5, 7), dtype=np.uint8))
padded = transforms.functional.to_tensor(transforms.Pad(2)(grey.resize((4, 6))))
back = torch.from_numpy(np.array(transforms.ToPILImage()(torch.rand(3, 5, 7))))
maybe = transforms.RandomApply([transforms.RandomHorizontalFlip()])(grey)
flat = torch.from_numpy(np.array(maybe))
transforms.functional.normalize(padded, [0.5] * 3, [0.5] * 3)  # raises

# %% a blank image, and a tensor without channels
blank = transforms.ToTensor()(Image.new("L", (4, 6)))
transforms.Normalize([0.5] * 3, [0.5] * 3)(blank)  # raises
transforms.Normalize(0.5, 0.5)(blank[0])  # raises

# %% what is taken for an image
photo = torch.rand(3, 8, 6)
Image.fromarray(photo)  # raises
Image.fromarray(photo.byte().numpy())  # raises
Image.fromarray(photo.permute(1, 2, 0).numpy())  # raises
Image.fromarray(photo.permute(1, 2, 0).byte().numpy()), Image.fromarray(photo[0].numpy())
transforms.ToPILImage()(photo[None])  # raises
transforms.ToPILImage()(photo.permute(1, 2, 0))  # raises
transforms.Resize(4)(photo.numpy())  # raises

# %% an image is taken for a tensor
image, x = Image.new("RGB", (8, 8)), torch.rand(2)
nn.Conv2d(3, 4, 3)(image)  # raises
image.unsqueeze(0)  # raises
next(iter(DataLoader([(image, 0), (image, 1)], 2)))  # raises

# %% an image is shown
import matplotlib.pyplot as plt

photo = torch.rand(3, 8, 6)
plt.imshow(photo)  # raises
plt.imshow(photo[None].numpy())  # raises
plt.imshow(photo.permute(1, 2, 0)), plt.imshow(photo[0])
plt.close()
