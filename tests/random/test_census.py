"""Finds torch's random functions by watching the global state, so that none can be missed."""

import contextlib
import copy
import importlib
import inspect
import itertools
import subprocess
import sys
from functools import partial

import pytest
import torch
from random_calls import CALLS, assert_draws_like_manual_seed, linear, ramp, resolve

MODULES = (
    "",
    "fft",
    "linalg",
    "masked",
    "nested",
    "nn.functional",
    "nn.init",
    "nn.utils",
    "nn.utils.parametrizations",
    "nn.utils.prune",
    "signal.windows",
    "sparse",
    "special",
    "testing",
)
# Calling these would change the process's settings or its seed.
NOT_OPS = (
    "autocast_",
    "clear_",
    "compile",
    "fork",
    "import_",
    "init_num",
    "load",
    "manual_seed",
    "prepare_",
    "register_",
    "save",
    "seed",
    "set_",
    "use_",
)
SAMPLES = 6
PROBES = (
    lambda: (ramp(4, 4).abs(),),
    lambda: (ramp(4, 4).abs(), 0.5),
    lambda: (ramp(4, 4).abs(), 2),
    lambda: (ramp(4, 4).abs(), ramp(4, 4).abs()),
    lambda: (ramp(4, 4, 4), 0.5, True),
    lambda: (ramp(4, 4), 0.1, 0.4, True),
    lambda: (5,),
    lambda: (5, (3,)),
    lambda: (linear(),),
    lambda: (linear(), "weight", 0.5),
)


def public_functions():
    for prefix in MODULES:
        module = importlib.import_module(f"torch.{prefix}".rstrip("."))
        for name, value in vars(module).copy().items():
            if inspect.isroutine(value) and not name.startswith(("_", *NOT_OPS)):
                yield f"{prefix}.{name}".lstrip("."), value


def draws(function, arguments):
    before = torch.get_rng_state()
    with contextlib.suppress(Exception):
        function(*arguments)
        return not torch.get_rng_state().equal(before)
    return False


def probe_that_draws(function):
    return next((probe for probe in PROBES if draws(function, probe())), None)


def takes_own_generator(ours, theirs, probe):
    assert_draws_like_manual_seed(lambda: theirs(*probe()), lambda g: ours(*probe(), generator=g))


@pytest.mark.filterwarnings("ignore")
def test_every_function_seen_to_draw_takes_a_generator():
    found = set()
    for name, function in public_functions():
        probe = probe_that_draws(function)
        if probe is not None:
            found.add(name)
            ours = resolve("typedtorch", name)
            assert ours is function or name in CALLS
            takes_own_generator(ours, function, probe)
    # The probes must keep finding each kind of random function.
    assert {"rand", "randint", "normal", "dropout_", "nn.init.sparse_", "svd_lowrank"} <= found


@pytest.mark.filterwarnings("ignore")
def test_every_tensor_method_seen_to_draw_takes_a_generator():
    found = set()
    for name, method in inspect.getmembers(torch.Tensor, inspect.isroutine):
        probe = None if name.startswith("_") else probe_that_draws(method)
        if probe is not None:
            found.add(name)
            takes_own_generator(method, method, probe)
    assert {"bernoulli", "geometric_", "multinomial", "random_"} <= found


def test_every_op_that_torch_marks_as_random_takes_a_generator():
    marked = set()
    for name, function in public_functions():
        packet = getattr(torch.ops.aten, function.__name__, None)
        overloads = [getattr(packet, overload) for overload in packet.overloads()] if packet else []
        if any(torch.Tag.nondeterministic_seeded in op.tags for op in overloads):
            has_parameter = any("Generator" in str(op._schema) for op in overloads)
            if not has_parameter and name not in CALLS:
                marked.add(name)
    assert marked == {"miopen_rnn"}  # A vendor kernel, listed in the manual.


def test_every_sample_in_torchs_op_database_that_draws_takes_a_generator():
    # In a process of its own: importing the database freezes torch's backend flags.
    result = subprocess.run([sys.executable, "-Wignore", __file__], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert {"nn.functional.dropout", "multinomial", "cauchy"} <= set(result.stdout.split())


def check_op_database():
    from torch.testing._internal import common_methods_invocations as database

    for entry in database.op_db:
        try:
            theirs = resolve("torch", entry.name)
        except (AttributeError, ImportError):
            theirs = getattr(torch.Tensor, entry.name + "_", None)
            ours = theirs
        else:
            ours = resolve("typedtorch", entry.name)
        if not callable(theirs) or not entry.supports_dtype(torch.float32, "cpu"):
            continue
        for sample in itertools.islice(entry.sample_inputs("cpu", torch.float32), SAMPLES):
            function = partial(theirs, **sample.kwargs)
            if draws(function, (sample.input, *sample.args)):
                print(entry.name)
                probe = partial(copy.deepcopy, (sample.input, *sample.args))
                takes_own_generator(partial(ours, **sample.kwargs), function, probe)
                break


if __name__ == "__main__":
    check_op_database()
