import numpy as np
import torch
from entmax import Entmax15Loss, entmax_bisect, sparsemax
from torch import nn


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(25, 10, padding_idx=0)
        self.score = nn.Linear(10, 1)
        self.out = nn.Linear(10, 6)
        self.alpha = nn.Parameter(torch.tensor(1.3))

    def forward(self, tokens):
        words = self.embed(tokens)
        scores = self.score(words).squeeze(-1).masked_fill(tokens == 0, -1e4)
        attention = entmax_bisect(scores, self.alpha, dim=1, n_iter=12)
        return self.out(torch.bmm(attention.unsqueeze(1), words).squeeze(1))


tokens = torch.from_numpy(np.random.randint(0, 25, (4, 9))).long()
labels = torch.tensor([5, 0, 2, 2], dtype=torch.long)
model = Classifier()
optimizer = torch.optim.Adam(model.parameters(), lr=1e-2)
loss = Entmax15Loss(k=3)(model(tokens), labels)
loss.backward()
optimizer.step()

with torch.no_grad():
    probabilities = sparsemax(model(tokens[:2]), dim=-1)
print(loss.item(), (probabilities > 0).sum(dim=1))
