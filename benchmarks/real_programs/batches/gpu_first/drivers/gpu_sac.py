import numpy as np
import torch
from elegantrl.agents.AgentSAC import AgentSAC
from elegantrl.train import Config, ReplayBuffer


class Drift:
    def reset(self):
        self.position = np.random.randn(7)
        return self.position

    def step(self, action):
        self.position[:3] += 0.1 * action
        distance = float(np.linalg.norm(self.position))
        return self.position, -distance, distance > 4, {}


args = Config(
    AgentSAC, Drift, {"env_name": "Drift", "state_dim": 7, "action_dim": 3, "if_discrete": False}
)
args.net_dims = (16, 12)
args.batch_size = 5
args.repeat_times = 0.25
args.state_value_tau = 0.1

env = Drift()
agent = AgentSAC(args.net_dims, args.state_dim, args.action_dim, gpu_id=0, args=args)
agent.last_state = torch.tensor(env.reset(), dtype=torch.float32, device=agent.device).unsqueeze(0)
buffer = ReplayBuffer(max_size=20, state_dim=args.state_dim, action_dim=args.action_dim, gpu_id=0)
with torch.no_grad():
    buffer.update(agent.explore_env(env, horizon_len=9))

print(agent.update_net(buffer), agent.act(agent.last_state).detach().cpu().numpy())
