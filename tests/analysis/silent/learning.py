import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

x, targets, labels = torch.rand(5, 4), torch.rand(5), torch.zeros(5, dtype=torch.long)

# %% a column against a vector
predictions = nn.Linear(4, 1)(x)
((predictions - targets) ** 2).mean()  # silent
((predictions.sigmoid() > 0.5) == targets).sum()  # silent
predictions.squeeze(1) - targets
targets.unsqueeze(1) - targets

# %% squashing twice
scores = nn.Linear(4, 3)(x)
nn.CrossEntropyLoss()(nn.Softmax(1)(scores), labels)  # silent
nn.functional.binary_cross_entropy_with_logits(scores.sigmoid(), scores.detach())  # silent
nn.functional.cross_entropy(scores.log_softmax(1), labels)
nn.functional.cross_entropy(scores.softmax(1).log(), labels)

# %% inverting bytes
~(targets > 0.5).byte()  # silent
~(targets > 0.5)


# %% a generator under a checkpoint
def noisy(x):
    return x * torch.rand(5, 4, generator=generator)  # silent


def reseeded(x):
    return x * torch.rand(5, 4, generator=torch.Generator().manual_seed(0))


generator = torch.Generator()
checkpoint(noisy, x, use_reentrant=False)
checkpoint(reseeded, x, use_reentrant=False)
torch.rand(4, generator=generator)
