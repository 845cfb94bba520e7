import gymnasium as gym
import numpy as np
import torch
import torch_ac
from torch import nn
from torch.distributions import Categorical


class ActorCritic(nn.Module, torch_ac.RecurrentACModel):
    memory_size = 11

    def __init__(self):
        super().__init__()
        self.embed = nn.Linear(4, 9)
        self.cell = nn.GRUCell(9, self.memory_size)
        self.actor = nn.Linear(self.memory_size, 2)
        self.critic = nn.Linear(self.memory_size, 1)

    def forward(self, obs, memory):
        memory = self.cell(torch.tanh(self.embed(obs)), memory)
        return Categorical(logits=self.actor(memory)), self.critic(memory).squeeze(1), memory


def preprocess(observations, device=None):
    return torch.tensor(np.array(observations), device=device, dtype=torch.float)


env = gym.make("CartPole-v1")
env.reset(seed=0)
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
model = ActorCritic().to(device)
algo = torch_ac.PPOAlgo(
    [env],
    model,
    device,
    num_frames_per_proc=12,
    recurrence=2,
    epochs=1,
    batch_size=6,
    preprocess_obss=preprocess,
)
experiences, _ = algo.collect_experiences()
logs = algo.update_parameters(experiences)
print(logs)
