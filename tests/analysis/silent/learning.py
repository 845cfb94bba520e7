import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

x, targets, labels = torch.rand(5, 4), torch.rand(5), torch.zeros(5, dtype=torch.long)

# %% a column against a vector
predictions = nn.Linear(4, 1)(x)
((predictions - targets) ** 2).mean()  # silent
((predictions.sigmoid() > 0.5) == targets).sum()  # silent
((predictions > 0).float() == targets).sum()  # silent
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

# %% a mask of integers
keep = (targets > 0.5).long()
x[keep]  # silent
x[keep] = 0  # silent
~keep  # silent
x[keep.bool()], x[keep.cumsum(0) - 1], torch.rand(2)[keep], ~labels, 1 - keep

# %% a mask that is added to scores
scores, future = x @ x.T / 2, torch.ones(5, 5).triu(1)
(scores + future.bool()).softmax(-1)  # silent
(scores + future).softmax(-1)  # silent
(scores + future * -1e9).softmax(-1)
scores / (scores + (scores == 0))

# %% a float mask in attention
future, batch = torch.ones(5, 5).triu(1), x[None]
nn.functional.scaled_dot_product_attention(batch, batch, batch, 1 - future)  # silent
nn.MultiheadAttention(4, 2)(x, x, x, key_padding_mask=(targets > 0.5).float())  # silent
nn.TransformerEncoderLayer(4, 2, 8)(x, future)  # silent
nn.TransformerEncoderLayer(4, 2, 8)(x, future.bool())
nn.TransformerEncoderLayer(4, 2, 8)(x, future.masked_fill(future == 1, float("-inf")))
nn.TransformerEncoderLayer(4, 2, 8)(x, torch.ones(5, 5))
future.view(-1).mul_(-1e9)
nn.TransformerEncoderLayer(4, 2, 8)(x, future)

# %% a sum of masks
first, second = targets > 0.2, targets < 0.8
(first + second) == 2  # silent
(first + second) > 0, (first.long() + second) == 2
first += second

# %% positions in half precision
torch.arange(4096, dtype=torch.float16)  # silent
torch.arange(512).float().unsqueeze(0).to(torch.bfloat16)  # silent
torch.arange(2049).half(), torch.arange(257).bfloat16(), torch.arange(0, 4096, 2).half()
(torch.arange(4096) / 4096).half()

# %% fractions in a tensor of integers
counts = torch.zeros(5, dtype=torch.long)
counts[:] = labels + 0.5 * targets  # silent
counts[:] = (labels + 0.5 * targets).round()
counts[:] = (targets * 0.5).long().float()
counts[:] = labels.float() * 2.0

# %% outputs of another kind than the loss takes
scores = nn.Linear(4, 3)(x)
nn.functional.nll_loss(scores, labels)  # silent
nn.NLLLoss()(scores.softmax(1), labels)  # silent
nn.functional.kl_div(scores.softmax(1), scores.softmax(1), reduction="sum")  # silent
scores.softmax(1).log_softmax(1)  # silent
torch.distributions.Categorical(logits=scores.softmax(1))  # silent
torch.distributions.Categorical(scores.log_softmax(1))  # silent
nn.functional.nll_loss(scores.log_softmax(1), labels)
nn.functional.nll_loss(scores, labels, reduction="none")

# %% one class
score = nn.Linear(4, 1)(x)
score.softmax(1)  # silent
score.sigmoid().argmax(-1)  # silent
nn.functional.cross_entropy(score, labels)  # silent
score.softmax(0), score.argmax()
