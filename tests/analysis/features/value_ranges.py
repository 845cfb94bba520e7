import torch
import torch.nn.functional as F
from torch import nn
from torch.distributions import Bernoulli, Categorical, Normal

x, targets = torch.randn(200, 4) * 10, torch.ones(200, 3)

# %% raw outputs are taken for probabilities
logits = nn.Linear(4, 3)(x)
nn.BCELoss()(logits, targets)  # raises
F.binary_cross_entropy(logits.view(-1), targets.view(-1))  # raises
torch.multinomial(logits, 1)  # raises
torch.bernoulli(logits)  # raises
Categorical(logits)  # raises
Bernoulli(probs=logits)  # raises
Normal(logits, logits)  # raises
F.binary_cross_entropy(logits.sigmoid(), targets)
F.binary_cross_entropy(logits.clamp(0, 1), targets)
torch.multinomial(logits.softmax(1), 1)
Categorical(logits=logits)
Normal(logits, logits.exp())
Normal(logits, logits, validate_args=False)

# %% logarithms are taken for probabilities
logarithms = nn.Linear(4, 3)(x).log_softmax(1)
torch.multinomial(logarithms, 1)  # raises
F.binary_cross_entropy(logarithms, targets)  # raises
torch.multinomial(logarithms.exp(), 1)

# %% an output is bounded in place
for bound in (torch.sigmoid_, nn.Hardsigmoid(inplace=True), lambda y: y.data.clamp_(0, 1)):
    logits = nn.Linear(4, 3)(x).detach()
    bound(logits)
    F.binary_cross_entropy(logits, targets)
logits = nn.Linear(4, 3)(x).detach()
torch.sigmoid(logits, out=logits)
F.binary_cross_entropy(logits, targets)

# %% labels that are written out
scores = torch.rand(3, 3)
F.cross_entropy(scores, torch.tensor([1, 2, 3]))  # raises
nn.Embedding(5, 2)(torch.LongTensor([[1, 5]]))  # raises
F.cross_entropy(scores, torch.tensor([1, 2, 3]) - 1)
F.cross_entropy(scores, torch.tensor([1, 2, 255]), ignore_index=255)
nn.Embedding(5, 2)(torch.tensor([1, 4, 5])[:2])

# %% an output is bounded through a view
logits = nn.Linear(4, 3)(x).detach()
for row in logits:
    row.clamp_(0, 1)
F.binary_cross_entropy(logits, targets)
logits = nn.Linear(4, 3)(x).detach()
logits.numpy()[:] = 0.5
F.binary_cross_entropy(logits, targets)
logits = nn.Linear(4, 3)(x)
logits.data = logits.data.clamp(0, 1)
F.binary_cross_entropy(logits, targets)
labels = torch.tensor([1, 2, 3])
labels[1:].clamp_(0, 2)
F.cross_entropy(torch.rand(3, 3), labels)

# %% a filter is set by hand
images, blur = torch.rand(2, 1, 8, 8), nn.Conv2d(1, 1, 3, bias=False)
nn.init.normal_(blur.weight.data, std=10)
torch.bernoulli(blur(images - 0.5))  # raises
blur.weight.data.fill_(0.1)
torch.bernoulli(blur(images))
