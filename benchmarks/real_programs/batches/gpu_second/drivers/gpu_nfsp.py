import numpy as np
from rlcard.agents.dmc_agent.model import DMCAgent
from rlcard.agents.nfsp_agent import NFSPAgent


def deal():
    return {
        "obs": np.random.randint(0, 2, (6, 9)),
        "legal_actions": {0: None, 2: None, 3: None},
        "raw_legal_actions": ["call", "fold", "check"],
    }


agent = NFSPAgent(
    num_actions=4,
    state_shape=[6, 9],
    hidden_layers_sizes=[16],
    q_mlp_layers=[12],
    anticipatory_param=1.0,
    batch_size=3,
    min_buffer_size_to_learn=3,
    q_replay_memory_init_size=6,
    q_batch_size=5,
)

state = deal()
for step in range(8):
    action = agent.step(state)
    next_state = deal()
    agent.feed((state, action, float(step % 2), next_state, step == 4))
    state = next_state

opponent = DMCAgent([6, 9], [4], mlp_layers=[11, 7], device="0")
print(agent.eval_step(state), opponent.eval_step(state))
