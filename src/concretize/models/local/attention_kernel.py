"""One decoding step's attention as a Triton kernel. Unlike torch's, it reads each row only up to its length."""

from typing import Any

import torch
import triton
import triton.language as tl

_KEYS_AT_ONCE = 64
# Triton's matrix product needs this many rows.
_FEWEST_QUERIES = 16


@triton.jit(do_not_specialize=["slots", "room"])  # type: ignore[untyped-decorator]
def _kernel(  # type: ignore[no-untyped-def]
    queries,
    news,
    cache,
    lengths,
    output,
    row_stride,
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
    group = (head * GROUP + members) * WIDTH + columns
    query = tl.load(queries + row * row_stride + group, mask=members < GROUP, other=0.0)
    key = tl.load(news + row * row_stride + head * WIDTH + columns)
    value = tl.load(news + row * row_stride + (KEY_HEADS + head) * WIDTH + columns)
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
    tl.store(output + row * KEY_HEADS * GROUP * WIDTH + group, result, mask=members < GROUP)


def append_and_attend(queries: Any, keys_and_values: Any, cache: Any, lengths: Any) -> Any:
    """Write each row's key and value at its length, and attend up to there. Both inputs are views of one tensor."""
    (rows, heads, width), (_, slots, key_heads, room, _) = queries.shape, cache.shape
    output = torch.empty(rows, heads * width, dtype=queries.dtype, device=queries.device)
    group = heads // key_heads
    shape = (key_heads, group, max(triton.next_power_of_2(group), _FEWEST_QUERIES), width, _KEYS_AT_ONCE)
    _kernel[rows, key_heads](
        queries, keys_and_values, cache, lengths, output, queries.stride(0), slots, room, *shape
    )
    return output
