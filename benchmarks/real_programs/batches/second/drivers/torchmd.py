from types import SimpleNamespace

import numpy as np
import torch
from torchmd.forces import Forces
from torchmd.integrator import Integrator, maxwell_boltzmann
from torchmd.parameters import Parameters
from torchmd.systems import System


class WaterField:
    def get_LJ(self, atom):
        return (3.15, 0.152) if atom == "O" else (0.4, 0.046)

    def get_bond(self, first, second):
        return 450.0, 0.9572

    def get_angle(self, first, middle, last):
        return 55.0, 1.824


water = np.array([[0.0, 0.0, 0.0], [0.96, 0.0, 0.0], [-0.24, 0.93, 0.0]])
molecule = SimpleNamespace(
    numAtoms=6,
    atomtype=np.array(["O", "H", "H"] * 2),
    charge=np.array([-0.834, 0.417, 0.417] * 2),
    masses=np.array([16.0, 1.0, 1.0] * 2),
    bonds=np.array([[0, 1], [0, 2], [3, 4], [3, 5]]),
    angles=np.array([[1, 0, 2], [4, 3, 5]]),
)
terms = ["bonds", "angles", "lj", "electrostatics"]
parameters = Parameters(WaterField(), molecule, terms, precision=torch.float, device="cpu")

system = System(molecule.numAtoms, nreplicas=5, precision=torch.float, device="cpu")
system.set_positions(np.concatenate([water, water + 2.5])[:, :, None])
system.set_box(np.array([12.0, 13.0, 14.0]))
system.set_velocities(maxwell_boltzmann(parameters.masses, T=300, replicas=5))

forces = Forces(parameters, terms=terms, cutoff=6.0)
integrator = Integrator(system, forces, timestep=1, device="cpu", gamma=0.1, T=300)
print(integrator.step(niter=2))
