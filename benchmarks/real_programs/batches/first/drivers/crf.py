import numpy as np
import torch
from bi_lstm_crf import BiRnnCrf

lengths = torch.tensor([5, 7, 3], dtype=torch.long)
padding = torch.arange(7).unsqueeze(0) >= lengths.unsqueeze(1)
words = torch.randint(1, 40, (3, 7)).masked_fill(padding, 0)
tags = torch.from_numpy(np.random.randint(0, 4, (3, 7))).long()

model = BiRnnCrf(vocab_size=40, tagset_size=4, embedding_dim=10, hidden_dim=16)
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
loss = model.loss(words, tags)
loss.backward()
optimizer.step()

model.eval()
with torch.no_grad():
    scores, paths = model(words)
print(loss.item(), scores.tolist(), paths)
