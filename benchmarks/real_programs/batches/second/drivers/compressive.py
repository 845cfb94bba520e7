import numpy as np
import torch
from compressive_transformer_pytorch import AutoregressiveWrapper, CompressiveTransformer

model = AutoregressiveWrapper(
    CompressiveTransformer(
        num_tokens=50,
        dim=18,
        emb_dim=10,
        heads=3,
        depth=2,
        seq_len=8,
        mem_len=8,
        cmem_len=4,
        cmem_ratio=2,
        memory_layers=[2],
    )
)
optimizer = torch.optim.Adam(model.parameters(), lr=1e-4)

text = np.random.randint(0, 50, 125).astype(np.uint8)
batch = torch.from_numpy(text).long().view(5, 25)
for loss, reconstruction_loss, is_last in model(batch, return_loss=True):
    (loss + reconstruction_loss).backward()
    if is_last:
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimizer.step()
        optimizer.zero_grad()

print(model.generate(batch[0, :11], 3).tolist())
