"""A projection with its norm, its gate, its LoRA and its residual, as one Triton kernel in place of up to five.

A small model's decoding step is bound by the number of its kernels, and not by their arithmetic.
"""

from typing import Any

import torch
import triton
import triton.language as tl

_TILE = {"ROWS": 64, "COLUMNS": 64, "DEPTH": 64, "num_warps": 4, "num_stages": 4}
# Triton's matrix product needs this many columns.
_LEAST_RANK = 16


@triton.jit(do_not_specialize=["count"])  # type: ignore[untyped-decorator]
def _kernel(  # type: ignore[no-untyped-def]
    inputs,
    weight,
    down,
    up,
    norm,
    output,
    count,
    epsilon,
    IN: tl.constexpr,
    OUT: tl.constexpr,
    RANK: tl.constexpr,
    PADDED_RANK: tl.constexpr,
    GATED: tl.constexpr,
    ADDED: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
):
    rows = (tl.program_id(0) * ROWS + tl.arange(0, ROWS))[:, None]
    columns = (tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS))[None, :]
    ranks = tl.arange(0, PADDED_RANK)
    dtype: tl.constexpr = output.dtype.element_ty
    total = tl.zeros([ROWS, COLUMNS], tl.float32)
    second = tl.zeros([ROWS, COLUMNS], tl.float32)  # what a gate multiplies
    narrow = tl.zeros([ROWS, PADDED_RANK], tl.float32)
    squares = tl.zeros([ROWS, DEPTH], tl.float32)
    for start in range(0, IN, DEPTH):
        places = start + tl.arange(0, DEPTH)
        across, along = places[None, :], places[:, None]
        part = tl.load(inputs + rows * IN + across, mask=(rows < count) & (across < IN), other=0.0)
        if norm is not None:
            wide = part.to(tl.float32)
            squares += wide * wide
            part = (wide * tl.load(norm + across, mask=across < IN, other=0.0)).to(dtype)
        block, real = weight + columns * IN + along, (columns < OUT) & (along < IN)
        total = tl.dot(part, tl.load(block, mask=real, other=0.0), total)
        if GATED:
            second = tl.dot(part, tl.load(block + OUT * IN, mask=real, other=0.0), second)
        if RANK:
            used = (ranks[None, :] < RANK) & (along < IN)
            narrow = tl.dot(part, tl.load(down + ranks[None, :] * IN + along, mask=used, other=0.0), narrow)
    if RANK:
        update, kept = up + columns * RANK + ranks[:, None], (ranks[:, None] < RANK) & (columns < OUT)
        total = tl.dot(narrow.to(dtype), tl.load(update, mask=kept, other=0.0), total)
        if GATED:
            second = tl.dot(narrow.to(dtype), tl.load(update + OUT * RANK, mask=kept, other=0.0), second)
    if norm is not None:  # a row's scale is known only now, and the products were linear in it
        scale = tl.rsqrt(tl.sum(squares, 1) / IN + epsilon)[:, None]
        total, second = total * scale, second * scale
    if GATED:
        total *= tl.sigmoid(total) * second
    target, inside = output + rows * OUT + columns, (rows < count) & (columns < OUT)
    if ADDED:
        total += tl.load(target, mask=inside, other=0.0)
    tl.store(target, total.to(dtype), mask=inside)


def project(inputs: Any, weight: Any, down: Any, up: Any, norm: Any, gated: bool, onto: Any) -> Any:
    """All tensors are contiguous, and the matrices have a row for each output. `norm` and `onto` may be None."""
    (count, ins), outs, rank = inputs.shape, len(weight) // (2 if gated else 1), len(down)
    output = torch.empty(count, outs, dtype=inputs.dtype, device=inputs.device) if onto is None else onto
    scale, epsilon = (None, 0.0) if norm is None else (norm.weight, norm.variance_epsilon)
    shape = (ins, outs, rank, triton.next_power_of_2(max(rank, _LEAST_RANK)), gated, onto is not None)
    grid = (triton.cdiv(count, _TILE["ROWS"]), triton.cdiv(outs, _TILE["COLUMNS"]))
    with torch.cuda.device(inputs.device):  # Triton launches on the current one
        _kernel[grid](inputs, weight, down, up, scale, output, count, epsilon, *shape, **_TILE)
    return output
