import numpy as np
import socialforce
import torch

walls = [
    torch.stack([torch.linspace(-5, 5, 11), torch.full((11,), y)], dim=-1) for y in (-2.0, 2.0)
]
crowd = np.array(
    [
        [-1.0, 0.1, 1.0, 0.0, 5.0, 0.0],
        [1.0, -0.1, -1.0, 0.0, -5.0, 0.0],
        [0.0, 1.0, 0.0, -0.5, 0.0, -2.0],
    ]
)

reference = socialforce.Simulator(
    ped_space=socialforce.potentials.PedSpacePotential(walls), oversampling=2
)
with torch.no_grad():
    scene = reference.run(torch.from_numpy(crowd).float(), 4)

potential = socialforce.potentials.PedPedPotentialMLP(hidden_units=7)
simulator = socialforce.Simulator(ped_ped=potential, oversampling=1)
trainer = socialforce.Trainer(
    simulator, torch.optim.SGD(potential.parameters(), lr=0.1), batch_size=2
)
trainer.loop(1, socialforce.Trainer.scenes_to_experience([scene]))

print(simulator(scene[-1])[:, :2].detach().numpy())
