"""Calls whose result surprises people. Through mypy, each must be exactly what torch does."""

import re

import numpy as np
import pytest
import torch
from oracle_calls import outcome_of
from oracle_corpus import Line, Program
from oracle_mypy import check

DTYPES = {
    **{"b": "bool", "u8": "uint8", "i8": "int8", "i32": "int32", "i64": "int64", "u16": "uint16"},
    **{"f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64"},
    **{"c64": "complex64", "c128": "complex128"},
}
# `f64` is a vector, `f64_0` is 0-dim and `f64_2` is a matrix.
OPERAND = re.compile(rf"\b({'|'.join(DTYPES)})(?:_(\d))?\b")
TRAPS = """
    f32 + f64; f32 + f64_0; f32_0 + f64_0; i32 + i64_0; u8 + i8; u8 + i8_0; f16 + bf16
    f16 + bf16_0; f32 + c128_0; i64 + f16_0; i64 + f64_0; b + i8_0; u16 + i32; u16 * u16; u16.sum()
    torch.where(b, f32, f64_0); torch.maximum(f16, f32_0); f16.clamp(min=f32_0)
    torch.lerp(f32, f32, f64_0); torch.lerp(f32, f32, f64)
    f16 * f32.sum(); f16 * f32.sum(0, keepdim=True)
    b + True; b + 1; u8 + 300; i64 // 2.0; i64.clamp(min=0.5); f16 * 1j; bf16 * 1j
    torch.where(b, 1, 0); torch.where(b, 1.0, 0); torch.where(u8, f32, f32); torch.where(i64, b, b)
    torch.full((2,), 1); torch.full((2,), True); torch.arange(0, 3, 1.0); torch.scalar_tensor(1)
    i64**-1; u8.fill_(300); f16.masked_fill(b, -1e9); i64.masked_fill(b, 0.5); i64.fill_(0.5)
    torch.full_like(i64, 0.5); i64.new_tensor([0.5]); torch.tensor([1], requires_grad=True)
    b - b; f32 - b; 1 - b; f32 - True; -b; b // b; b**b; b @ b; b.square(); u8.all(); i8.any()
    torch.tensor(np.float64(1)); f32 * np.float64(2); torch.Tensor([1]); torch.Tensor(i64)
    i64.mean(); i64.softmax(0); i64.mean(dtype=torch.float32); i64.softmax(0, dtype=torch.float32)
    f64.norm(dtype=torch.float32); torch.linalg.vector_norm(c64, dtype=torch.complex128)
    torch.add(f64, f64, out=f16); torch.add(f32, f32, out=i64); torch.sum(f32, 0, out=i64_0)
    torch.eq(f32, f32, out=f32); torch.mm(f32_2, f32_2, out=f64_2)
    torch.div(i64, i64); torch.div(i64, i64, rounding_mode="floor"); i64.round(decimals=1)
    F.dropout(i64); F.dropout(i64, training=False); i64.bincount(f32); i64.bincount(f16)
    torch.einsum("i,i->i", f32, f64); torch.einsum("ij,jk", f32_2, f64_2)
    torch.einsum("i->", i32); torch.einsum("i,i->", i32, i32)
    f16.add_(f64); u8.add_(i64); f32.eq_(f32); i32.cumsum_(0); i64.copy_(f32); i64.add_(1.0)
    b.add_(1); f32.add_(c64); i64.div_(2); i64.sin_(); c64.abs_()
    torch.cat([i64, torch.tensor([])]); torch.stack([f16_0, f32_0]); torch.outer(f32, f64)
    torch.isclose(f32, f64); torch.isin(f32, i64); torch.searchsorted(f32, f64)
    torch.cross(f32, f64); torch.cdist(f32_2, f64_2); torch.heaviside(f32, f64)
    torch.complex(f32, f64); torch.meshgrid(f32, f64, indexing="ij"); f32.quantile(f64_0)
    F.layer_norm(f16, (3,), f32); F.layer_norm(f32, (3,), f16); F.rms_norm(f16, [3], f32)
    F.huber_loss(f32, f64); F.mse_loss(f32, i64); F.kl_div(f32, f64); F.cross_entropy(f32, f64)
    F.binary_cross_entropy_with_logits(f32, f16); F.binary_cross_entropy_with_logits(f32, i64)
    F.cross_entropy(f32_2, u8); F.cross_entropy(f32_2, i32); F.cross_entropy(f32_3, u8_2)
    F.nll_loss(f32_2, i32); F.nll_loss(f32_3, u8_2); F.one_hot(i32); F.embedding(i32, f32_2)
    f32.gather(0, i32); f32.index_fill(0, i32, 1); f32.take(i32); f32.scatter(0, i64, f64)
    f32[i8]; f32[i8_0]; f32[u8]; f32.masked_select(u8); f32.index_put((i64,), f64_0)
    F.scaled_dot_product_attention(f16_2, f16_2, f16_2, f32_2)
    F.scaled_dot_product_attention(f32_2, f32_2, f32_2, f16_2)
    F.scaled_dot_product_attention(f32_2, f32_2, f32_2, i64_2)
"""


def program(trap):
    setup = {
        found[0]: f"torch.ones({(3,) * int(found[2] or 1)}, dtype=torch.{DTYPES[found[1]]})"
        for found in OPERAND.finditer(trap)
    }
    scope, lines = {"torch": torch, "F": torch.nn.functional, "np": np}, []
    for name, source in (*setup.items(), ("result", trap)):

        def run(name=name, source=source):
            scope[name] = eval(source, scope)
            return scope[name]

        lines.append(Line(f"{name} = {source}", name, *outcome_of(run)))
    return Program(tuple(lines))


@pytest.mark.filterwarnings("ignore")
def test_each_trap_is_exact_or_reported(tmp_path):
    traps = [trap.strip() for trap in re.split("[;\n]", TRAPS) if trap.strip()]
    if torch.__version__ >= "2.14":
        traps.remove("bf16 * 1j")  # Its dtype exists now, but the CPU has no kernel for it.
    programs = list(map(program, traps))
    score = check(programs, tmp_path)
    assert score.counts["dtype failures"] > 40
    assert [
        (fault, line.source) for fault, found in score.faults.items() for line, _ in found
    ] == []
