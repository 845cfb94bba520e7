import numpy as np
import torch
import torch.nn.functional as F
from pytorch_tabnet.tab_network import TabNet
from pytorch_tabnet.utils import TorchDataset, create_group_matrix
from torch.utils.data import DataLoader

rows = np.column_stack([np.random.randn(24, 5), np.random.randint(0, 4, (24, 2))])
labels = np.random.randint(0, 3, 24)
loader = DataLoader(TorchDataset(rows.astype(np.float32), labels), batch_size=12, shuffle=True)

model = TabNet(
    7,
    3,
    n_d=10,
    n_a=8,
    n_steps=2,
    cat_idxs=[5, 6],
    cat_dims=[4, 4],
    cat_emb_dim=[2, 2],
    virtual_batch_size=6,
    group_attention_matrix=create_group_matrix([[0, 1]], 7),
)
optimizer = torch.optim.Adam(model.parameters(), lr=2e-2)
for features, targets in loader:
    optimizer.zero_grad()
    logits, sparsity = model(features)
    loss = F.cross_entropy(logits, targets.long()) - 1e-3 * sparsity
    loss.backward()
    optimizer.step()

model.eval()
importance, masks = model.forward_masks(torch.from_numpy(rows).float())
print(loss.item(), importance.sum(dim=0), len(masks))
