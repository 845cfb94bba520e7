"""Integer ids are written through a mask into a float32 map."""

import torch


def broken() -> object:
    instances = torch.randint(0, 4, (6, 6))
    relabelled = torch.zeros(instances.shape)
    new_ids = torch.randperm(4)
    foreground = instances > 0
    relabelled[foreground] = new_ids[instances[foreground]]  # bug
    return relabelled


def fixed() -> object:
    instances = torch.randint(0, 4, (6, 6))
    relabelled = torch.zeros_like(instances)
    new_ids = torch.randperm(4)
    foreground = instances > 0
    relabelled[foreground] = new_ids[instances[foreground]]
    return relabelled
