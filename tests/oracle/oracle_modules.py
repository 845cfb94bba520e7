"""Runs torch's module database, varying dtypes. See `oracle_corpus.layers`."""

import pickle
import sys
from pathlib import Path

import torch
from oracle_calls import AUTOCAST, STATE, Sample, dtype_name, outcome_of
from oracle_corpus import Case
from oracle_sweep import COMMON, MIXED, NO_KERNEL, cast, prepare, reshaped, retyped, with_operand
from torch import nn

from typedtorch.rules import has_layer_rule


def own_inputs():
    """Class name, constructor arguments and `forward` arguments for what the database lacks."""
    vectors, labels = torch.rand(3, 4), torch.tensor([0, 1, 2])
    signal, image, volume = torch.rand(2, 4, 4), torch.rand(2, 4, 4, 4), torch.rand(2, 4, 4, 4, 4)
    for dims, data in enumerate((signal, image, volume), start=1):
        yield f"LazyBatchNorm{dims}d LazyInstanceNorm{dims}d Dropout{dims}d", (), (data,)
        pooled = getattr(nn, f"MaxPool{dims}d")(2, return_indices=True)(data)
        yield f"MaxUnpool{dims}d", (2,), pooled
    yield (
        "Identity Dropout AlphaDropout FeatureAlphaDropout RReLU Hardsigmoid Flatten",
        (),
        (image,),
    )
    yield "PixelShuffle PixelUnshuffle ChannelShuffle Unfold CrossMapLRN2d", (2,), (image,)
    yield "Upsample UpsamplingNearest2d UpsamplingBilinear2d SyncBatchNorm", (4,), (image,)
    yield "LazyLinear", (2,), (vectors,)
    yield "Unflatten", (1, (2, 2)), (vectors,)
    yield "Fold", (3, 2), (signal,)
    yield "CosineSimilarity PairwiseDistance", (), (vectors, vectors)
    yield "EmbeddingBag", (4, 2), (labels[None],)
    yield "NLLLoss2d", (), (vectors, labels)
    yield "TripletMarginLoss TripletMarginWithDistanceLoss", (), (vectors,) * 3
    yield "AdaptiveLogSoftmaxWithLoss", (4, 4, [2], 2.0), (vectors, labels)
    yield "TransformerDecoder", (nn.TransformerDecoderLayer(4, 2, 4), 1), (signal, signal)


def samples(limit=5):
    """The constructor's call and that of `forward`."""
    # Importing it starts CUDA, which a process that forks must not do.
    from torch.testing._internal.common_modules import module_db

    for info in module_db:
        name = f"nn.{info.module_cls.__name__}"
        dtype = torch.float64 if "Fractional" in name else torch.float32
        found = info.module_inputs_func(
            info, device="cpu", dtype=dtype, requires_grad=False, training=True
        )
        for each in found[:: -(-len(found) // limit)] if has_layer_rule(name) else ():
            yield tuple(
                Sample(name, tuple(part.args), part.kwargs)
                for part in (each.constructor_input, each.forward_input)
            )
    for names, options, inputs in own_inputs():
        for name in names.split():
            yield Sample(f"nn.{name}", options, {}), Sample(f"nn.{name}", inputs, {})


def filled_samples(limit=5):
    return [pair for pair in samples(limit) if all(each.numel() for each in pair[1].tensors())]


def case(kind, options, inputs, weights, state=STATE):
    """The rule is given `(options, weights, inputs)` in the place of one call."""
    if options.tensors():
        options = retyped(options, weights)

    def run():
        fresh = inputs.copy()
        return options.run().to(inputs.device, weights)(*fresh.args, **fresh.kwargs)

    layer = options.call(), frozenset({dtype_name(weights)})
    return Case(options.op, kind, inputs.call(state), None, (), *outcome_of(run), layer=layer)


def variations(inputs):
    """Yields each variation's kind, the inputs varied, and the dtype of the weights."""
    yield "sample", inputs, torch.float32
    for weights in (torch.float32, torch.float64, torch.bfloat16):
        for dtype in COMMON if weights == torch.float32 else (weights, torch.float32):
            yield "uniform", retyped(inputs, dtype), weights
    for dtype in MIXED if len(inputs.tensors()) > 1 else ():
        mixed = with_operand(inputs, 1, lambda leaf, to=dtype: cast(leaf, to))
        yield "mixed", mixed, torch.float32
    for varied in reshaped(inputs, is_thorough=True):
        yield "rank", varied, torch.float32


def cases_of(options, inputs):
    for kind, varied, weights in variations(inputs):
        yield case(kind, options, varied, weights)
    with torch.autocast("cpu", dtype=torch.bfloat16):
        for varied in (inputs, retyped(inputs, torch.bfloat16)):
            found = case("autocast", options, varied, torch.float32, AUTOCAST)
            yield from () if found.error else (found,)


def main(output):
    prepare()
    cases = [found for pair in filled_samples() for found in cases_of(*pair)]
    # The database does not say which kernels CUDA has, so a missing one decides nothing.
    decided = [each for each in cases if not NO_KERNEL.search(each.error or "")]
    Path(output).write_bytes(pickle.dumps(decided))


if __name__ == "__main__":
    main(*sys.argv[1:])
