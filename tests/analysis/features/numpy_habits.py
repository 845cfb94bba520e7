import numpy as np
import torch

# %% a dtype that is not torch's
x = torch.rand(2, 3)
x.to(np.float32)  # raises
torch.zeros(2, dtype=np.int64)  # raises
torch.zeros(2, dtype="float32")  # raises
torch.zeros(2, dtype=torch.FloatTensor)  # raises
x.type(torch.FloatTensor), x.type("torch.FloatTensor"), x.to("cpu"), torch.zeros(2, dtype=float)

# %% an order for all axes
image = torch.rand(3, 4, 5)
image.transpose(1, 2, 0)  # raises
image.transpose((1, 2, 0))  # raises
image.numpy().transpose(1, 2, 0), np.transpose(image.numpy(), (1, 2, 0))

# %% a size that is not called
x = torch.rand(2, 3)
x.size[0]  # raises
x.size()[0], x.shape[0]
