"""Everyday mistakes, found by `typedtorch check examples/planted_bugs.py` without running them.

All but the last function are plain PyTorch with no tensor annotations. They raise when called,
`batch_left_on_the_cpu` only where there is a GPU.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from typedtorch import Float, Tensor


def mean_of_sampled_indices() -> None:
    picks = torch.multinomial(torch.rand(10), 4)
    print(picks.mean())  # error: torch-dtype


def sampling_from_counts() -> None:
    counts = torch.tensor([5, 1, 3])
    print(torch.multinomial(counts, 1))  # error: torch-dtype


def inverting_a_mask_by_subtraction() -> None:
    is_padding = torch.tensor([7, 2, 0, 0]) == 0
    print(1 - is_padding)  # error: torch-dtype


def true_division_as_an_index() -> None:
    beams = torch.randn(3, 8)
    best = beams.flatten().topk(3).indices
    print(beams[best / 8])  # error: torch-dtype


def numpy_doubles_into_a_layer() -> None:
    features = torch.from_numpy(np.zeros((4, 16)))
    layer = nn.Linear(16, 2)
    print(layer(features))  # error: torch-dtype


def int32_class_labels() -> None:
    labels = torch.tensor([0, 2, 1], dtype=torch.int32)
    print(F.cross_entropy(torch.randn(3, 5), labels))  # error: torch-dtype


def concatenating_scalar_losses() -> None:
    first, second = torch.rand(8).mean(), torch.rand(8).mean()
    print(torch.cat([first, second]))  # error: torch-rank


def unpacking_a_missing_batch_axis() -> None:
    image = torch.zeros(3, 32, 32)
    batch, channels, height, width = image.shape  # error: torch-rank
    print(batch, channels, height, width)


def layers_that_do_not_fit() -> None:
    model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(16, 2))
    print(model(torch.rand(5, 4)))  # error: torch-size


def labels_counted_from_one() -> None:
    labels = torch.tensor([1, 2, 3])
    print(F.cross_entropy(torch.randn(3, 3), labels))  # error: torch-value


def plotting_what_requires_grad() -> None:
    predictions = nn.Linear(4, 1)(torch.rand(5, 4))
    print(predictions.numpy())  # error: torch-grad


def batch_left_on_the_cpu() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model, batch = nn.Linear(4, 2).to(device), torch.rand(5, 4)
    batch.to(device)
    print(model(batch))  # error: torch-device


def indices_instead_of_probabilities(weights: Tensor[Float]) -> Tensor[Float]:
    return torch.multinomial(weights, 2)  # error: return-value
