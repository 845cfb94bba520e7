"""A call of every function that has a wrapper, and the comparison with `manual_seed`."""

import importlib
import warnings

import torch
from torch import nn
from torch.utils._pytree import tree_leaves

from typedtorch import seeded


def ramp(*shape):
    """A tensor of distinct values that took no random numbers to make."""
    return torch.arange(torch.Size(shape).numel()).float().mul(1.7).sin().view(shape)


def linear():
    layer = nn.utils.skip_init(nn.Linear, 6, 4, bias=False)
    layer.weight.data = ramp(4, 6) + torch.eye(4, 6)
    return layer


def recurrent(gates, hx):
    weights = [ramp(3 * gates, 3) for _ in range(4)]
    return ramp(5, 2, 3), hx, weights, False, 2, 0.5, True, False, False


def attention():
    x = ramp(5, 2, 4)
    return x, x, x, 4, 2, ramp(12, 4), None, None, None, False, 0.5, ramp(4, 4), None


# Name under `torch` -> a function that builds positional arguments.
CALLS = {
    **{
        f"{name}{suffix}": lambda: (ramp(4, 8, 2), 0.5, True)
        for name in ("dropout", "alpha_dropout", "feature_dropout", "feature_alpha_dropout")
        for suffix in ("", "_")
    },
    "native_dropout": lambda: (ramp(40, 30).t(), 0.3, True),
    "svd_lowrank": lambda: (ramp(8, 7), 2),
    "pca_lowrank": lambda: (ramp(8, 7), 2),
    "lobpcg": lambda: (torch.arange(1.0, 10).diag(), 1),
    "lstm": lambda: recurrent(4, [ramp(2, 2, 3)] * 2),
    "gru": lambda: recurrent(3, ramp(2, 2, 3)),
    "rnn_relu": lambda: recurrent(1, ramp(2, 2, 3)),
    "rnn_tanh": lambda: recurrent(1, ramp(2, 2, 3)),
    **{
        f"nn.functional.{name}": lambda: (ramp(4, 8, 2), 0.5, True)
        for name in ("dropout", "dropout1d", "alpha_dropout", "feature_alpha_dropout")
    },
    "nn.functional.dropout2d": lambda: (ramp(4, 8, 2, 2),),
    "nn.functional.dropout3d": lambda: (ramp(4, 8, 2, 2, 2),),
    "nn.functional.rrelu": lambda: (ramp(20), 0.1, 0.4, True),
    "nn.functional.gumbel_softmax": lambda: (ramp(4, 8),),
    "nn.functional.scaled_dot_product_attention": lambda: (*[ramp(1, 2, 5, 8)] * 3, None, 0.5),
    "nn.functional.multi_head_attention_forward": attention,
    **{
        f"nn.functional.fractional_max_pool{rank}d{suffix}": (
            lambda rank=rank: (ramp(2, 3, *[9] * rank), [2] * rank, [4] * rank)
        )
        for rank in (2, 3)
        for suffix in ("", "_with_indices")
    },
    "nn.init.sparse_": lambda: (ramp(8, 4), 0.5),
    "nn.init.sparse": lambda: (ramp(8, 4), 0.5),
    "nn.utils.spectral_norm": lambda: (linear(),),
    "nn.utils.parametrizations.spectral_norm": lambda: (linear(),),
    "nn.utils.parametrizations.orthogonal": lambda: (linear(),),
    "nn.utils.prune.random_unstructured": lambda: (linear(), "weight", 0.5),
    "nn.utils.prune.random_structured": lambda: (linear(), "weight", 0.5, 1),
    "testing.make_tensor": lambda: (3, 4),
}
KEYWORDS = {"testing.make_tensor": {"dtype": torch.float32, "device": "cpu"}}


def resolve(package, name):
    module, _, attribute = f"{package}.{name}".rpartition(".")
    return getattr(importlib.import_module(module), attribute)


def call(package, name, **keywords):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        return resolve(package, name)(*CALLS[name](), **KEYWORDS.get(name, {}), **keywords)


def assert_identical(actual, expected):
    def tensors(result):
        return tree_leaves(result.state_dict() if isinstance(result, nn.Module) else result)

    torch.testing.assert_close(tensors(actual), tensors(expected), rtol=0, atol=0, equal_nan=True)


def global_state(device="cpu"):
    return torch.get_rng_state() if device == "cpu" else torch.cuda.get_rng_state()


def assert_draws_like_manual_seed(theirs, ours, device="cpu", seed=0):
    """`ours(generator)` repeats `theirs()`, and advances the generator, not the global state."""
    torch.manual_seed(seed)
    initial = global_state(device)
    expected = theirs()
    advanced = global_state(device)
    assert not advanced.equal(initial), "the call is not random"

    torch.manual_seed(seed + 1)
    untouched = global_state(device)
    generator = seeded(seed, device)
    assert_identical(ours(generator), expected)
    assert generator.get_state().equal(advanced)
    assert global_state(device).equal(untouched)
