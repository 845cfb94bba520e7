import torch
import torch.nn.functional as F
from egnn_pytorch.egnn_pytorch import EGNN_Network

model = EGNN_Network(
    depth=2,
    dim=12,
    num_tokens=21,
    num_positions=9,
    num_adj_degrees=2,
    adj_dim=6,
    num_nearest_neighbors=4,
    fourier_features=2,
    norm_coors=True,
    m_pool_method="mean",
    global_linear_attn_every=2,
    global_linear_attn_heads=2,
    global_linear_attn_dim_head=5,
)
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)

atoms = torch.randint(0, 21, (2, 9))
positions = torch.randn(2, 9, 3)
mask = torch.ones(2, 9).bool()
mask[1, 7:] = False
index = torch.arange(9)
bonds = (index[:, None] - index[None, :]).abs() <= 1

features, denoised = model(
    atoms, positions + 0.1 * torch.randn_like(positions), adj_mat=bonds, mask=mask
)
loss = F.mse_loss(denoised[mask], positions[mask])
loss.backward()
optimizer.step()
print(loss.item(), features.mean(dim=1).shape)
