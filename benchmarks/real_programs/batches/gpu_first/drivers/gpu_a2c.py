import numpy as np
import torch
from pfrl.agents.a2c import A2C
from pfrl.nn.branched import Branched
from pfrl.nn.empirical_normalization import EmpiricalNormalization
from pfrl.policies.gaussian_policy import GaussianHeadWithDiagonalCovariance
from torch import nn

policy = nn.Sequential(nn.Linear(16, 4), GaussianHeadWithDiagonalCovariance())
model = nn.Sequential(
    EmpiricalNormalization(7), nn.Linear(7, 16), nn.Tanh(), Branched(policy, nn.Linear(16, 1))
)
optimizer = torch.optim.RMSprop(model.parameters(), lr=7e-4)
agent = A2C(
    model,
    optimizer,
    gpu=0,
    gamma=0.99,
    num_processes=3,
    update_steps=5,
    use_gae=True,
    max_grad_norm=0.5,
    act_deterministically=True,
    phi=lambda observation: observation.astype(np.float32),
)

observations = list(np.random.randn(3, 7))
for step in range(6):
    actions = agent.batch_act(observations)
    observations = list(np.random.randn(3, 7))
    agent.batch_observe(
        observations, [0.0, 1.0, 0.5], [False, step == 2, False], [False, False, False]
    )

with agent.eval_mode():
    print(agent.batch_act(observations), agent.get_statistics())
