"""One decoding step's RoPE and attention as a Triton kernel. It reads each row only up to its length."""

from typing import Any

import torch
import triton
import triton.language as tl

# With more bytes of keys at once, the kernel would not fit the shared memory of a small GPU.
_KEYS_AT_ONCE, _KEY_BYTES = 64, 16_384
# Triton's matrix product needs this many rows.
_FEWEST_QUERIES = 16


@triton.jit  # type: ignore[untyped-decorator]
def _rotated(heads, cos, sin, WIDTH: tl.constexpr):  # type: ignore[no-untyped-def]
    columns = tl.arange(0, WIDTH)[None, :]
    same, swapped = tl.load(heads + columns), tl.load(heads + (columns + WIDTH // 2) % WIDTH)
    turned = same.to(tl.float32) * tl.load(cos + columns) + swapped.to(tl.float32) * tl.load(sin + columns)
    return turned.to(same.dtype)


@triton.jit(do_not_specialize=["slots", "room"])  # type: ignore[untyped-decorator]
def _kernel(  # type: ignore[no-untyped-def]
    parts,
    cos,
    sin,
    cache,
    lengths,
    output,
    slots,
    room,
    KEY_HEADS: tl.constexpr,
    GROUP: tl.constexpr,
    PADDED_GROUP: tl.constexpr,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
):
    row, head = tl.program_id(0).to(tl.int64), tl.program_id(1)
    length = tl.load(lengths + row).to(tl.int32)
    members, columns = tl.arange(0, PADDED_GROUP)[:, None], tl.arange(0, WIDTH)[None, :]
    group = (head * GROUP + members % GROUP) * WIDTH
    parts, cos, sin = parts + row * KEY_HEADS * (GROUP + 2) * WIDTH, cos + row * WIDTH, sin + row * WIDTH
    query = _rotated(parts + group, cos, sin, WIDTH)
    key = _rotated(parts + (KEY_HEADS * GROUP + head) * WIDTH, cos, sin, WIDTH)
    value = tl.load(parts + (KEY_HEADS * (GROUP + 1) + head) * WIDTH + columns)
    keys = cache + (row * KEY_HEADS + head) * room * WIDTH
    values = cache + ((slots + row) * KEY_HEADS + head) * room * WIDTH
    tl.store(keys + length * WIDTH + columns, key)
    tl.store(values + length * WIDTH + columns, value)

    # A running softmax, which starts from the new token's attention to itself.
    scale = WIDTH**-0.5
    top = tl.sum(query.to(tl.float32) * key.to(tl.float32), 1) * scale
    total = tl.full([PADDED_GROUP], 1.0, tl.float32)
    mixed = tl.zeros([PADDED_GROUP, WIDTH], tl.float32) + value.to(tl.float32)
    for start in range(0, length, BLOCK):
        places = start + tl.arange(0, BLOCK)
        block, seen = places[:, None] * WIDTH + columns, places < length
        old_keys = tl.load(keys + block, mask=seen[:, None], other=0.0)
        old_values = tl.load(values + block, mask=seen[:, None], other=0.0)
        scores = tl.dot(query, tl.trans(old_keys), input_precision="ieee") * scale
        scores = tl.where(seen[None, :], scores, float("-inf"))
        new_top = tl.maximum(top, tl.max(scores, 1))
        weights, decay = tl.exp(scores - new_top[:, None]), tl.exp(top - new_top)
        total = total * decay + tl.sum(weights, 1)
        mixed = mixed * decay[:, None] + tl.dot(weights.to(query.dtype), old_values, input_precision="ieee")
        top = new_top
    result = (mixed / total[:, None]).to(query.dtype)
    tl.store(output + row * KEY_HEADS * GROUP * WIDTH + group + columns, result, mask=members < GROUP)


def append_and_attend(parts: Any, rope: tuple[Any, Any], cache: Any, lengths: Any) -> Any:
    """Write each row's key and value at its length, and attend up to there. All tensors are contiguous."""
    (rows, all_heads, width), (_, slots, key_heads, room, _) = parts.shape, cache.shape
    group = all_heads // key_heads - 2
    output = torch.empty(rows, key_heads * group * width, dtype=parts.dtype, device=parts.device)
    shape = (key_heads, group, max(triton.next_power_of_2(group), _FEWEST_QUERIES), width)
    block = min(_KEYS_AT_ONCE, _KEY_BYTES // (width * cache.element_size()))
    _kernel[rows, key_heads](parts, *rope, cache, lengths, output, slots, room, *shape, block)
    return output
