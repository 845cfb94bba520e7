import numpy as np
import torch
import torch.nn.functional as F
from linformer_pytorch import LinformerLM, Padder

shared = dict(channels=12, dim_k=5, dim_ff=20, nhead=2, depth=1)
translator = LinformerLM(num_tokens=23, input_size=9, decoder_mode=True, causal=True, **shared)
reader = LinformerLM(num_tokens=31, input_size=9, return_emb=True, **shared)
optimizer = torch.optim.Adam([*reader.parameters(), *translator.parameters()], lr=1e-3)

source = torch.from_numpy(np.random.randint(1, 31, (3, 9))).long()
source[0, 6:] = 0
target = torch.randint(1, 23, (3, 10))
memory = reader(source, input_mask=source != 0)
logits = translator(target[:, :-1], embeddings=memory)
loss = F.cross_entropy(logits.reshape(-1, 23), target[:, 1:].flatten())
loss.backward()
optimizer.step()

reader.eval()
with torch.no_grad():
    sentence = Padder(reader)(source[1, :7].unsqueeze(0)).mean(dim=1)
print(loss.item(), sentence.shape)
