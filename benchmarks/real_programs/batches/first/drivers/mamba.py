from types import SimpleNamespace

import torch
import torch.nn.functional as F
from mambapy.lm import LM
from mambapy.mamba import MambaConfig


class Letters:
    def __call__(self, text, return_tensors):
        return SimpleNamespace(
            input_ids=torch.tensor([[ord(c) - 97 for c in text]], dtype=torch.long)
        )

    def decode(self, ids):
        return "".join(chr(i + 97) for i in ids)


model = LM(MambaConfig(d_model=12, n_layers=2, d_state=5), vocab_size=26)
optimizer = model.configure_optimizers(0.1, 1e-3, (0.9, 0.95), "cpu")
tokens = torch.randint(0, 26, (3, 8))
logits = model(tokens[:, :-1])
loss = F.cross_entropy(logits.view(-1, 26), tokens[:, 1:].reshape(-1))
loss.backward()
optimizer.step()

print(loss.item(), model.generate(Letters(), "abc", num_tokens=3, batch_size=2, top_k=5))
