"""Times our decoder beside `generate` and transformers' continuous batching, on replies of uneven length.

    python benchmarks/decoder.py [MODEL]

All three get the same stories and write greedy replies of the same set lengths, after a short warm-up.
Continuous batching is stopped at a time limit, since it can take very long without flash attention.
"""

import json
import sys
import time

import torch
from transformers import ContinuousBatchingConfig, GenerationConfig

import concretize
from concretize.core.seeds import Rng
from concretize.models.local.decoder import Decoder, Row
from concretize.models.local.loader import load, prompt_ids
from concretize.models.local.next_token import Sampling
from concretize.puzzles.narrator import Style, narrate
from concretize.puzzles.prompts import user

GPU = torch.cuda.is_available()
ROWS, SHORTEST, LONGEST, LIMIT = (256, 64, 512, 60) if GPU else (16, 32, 256, 900)


def timed(write, prompts, lengths):
    """None if `write` gave up."""
    write(prompts, [8] * len(prompts)) if GPU else write(prompts[:1], [4])
    began = time.perf_counter()
    if (replies := write(prompts, lengths)) is None:
        return None
    seconds = time.perf_counter() - began
    assert [len(reply) for reply in replies] == lengths
    return seconds


def ours(model, _tokenizer, prompts, lengths):
    def write(prompts, lengths):
        return Decoder(model, ()).run(
            [Row(p, n, Sampling(), 0) for p, n in zip(prompts, lengths, strict=True)]
        )

    return timed(write, prompts, lengths)


def generate(model, tokenizer, prompts, lengths):
    def write(prompts, lengths):
        batch = tokenizer.pad({"input_ids": prompts}, padding_side="left", return_tensors="pt").to(
            model.device
        )
        written = model.generate(**batch, max_new_tokens=max(lengths), do_sample=False, eos_token_id=-1)
        return [
            row[:n] for row, n in zip(written[:, batch.input_ids.shape[1] :].tolist(), lengths, strict=True)
        ]

    return timed(write, prompts, lengths)


def continuous_batching(model, tokenizer, prompts, lengths):
    """Its cache is made before the clock starts. It chooses its own attention, and whether to use CUDA graphs."""
    config = GenerationConfig(do_sample=False, eos_token_id=-1, pad_token_id=tokenizer.pad_token_id)
    # Without sharing, the timed prompts are not found in the cache that the warm-up filled.
    engine = ContinuousBatchingConfig(
        num_blocks=ROWS * 6,
        max_batch_tokens=2048 if GPU else 512,
        allow_block_sharing=False,
    )
    with model.continuous_batching_context_manager(config, continuous_batching_config=engine) as manager:

        def write(prompts, lengths):
            ids = [manager.add_request(p, max_new_tokens=n) for p, n in zip(prompts, lengths, strict=True)]
            replies, deadline = {}, time.perf_counter() + LIMIT
            while len(replies) < len(ids) and time.perf_counter() < deadline:
                assert manager.is_running()
                if (result := manager.get_result(timeout=0.1)) and result.request_id in ids:
                    replies[result.request_id] = result.generated_tokens
            for id in set(ids) - set(replies):
                manager.cancel_request(id)
            return [replies[id] for id in ids] if len(replies) == len(ids) else None

        return timed(write, prompts, lengths)


if __name__ == "__main__":
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for each length, which slows `generate`
    model, tokenizer = load(sys.argv[1] if sys.argv[1:] else "HuggingFaceTB/SmolLM2-135M-Instruct")
    pairs = [narrate(one, Style()) for one in concretize.generate(size="2x3", minimal=True, n=ROWS)]
    prompts = [prompt_ids(tokenizer, user(concretize.prompt(pair, "natural"))) for pair in pairs]
    lengths = [Rng("length", row).between(SHORTEST, LONGEST) for row in range(ROWS)]
    device = torch.cuda.get_device_name() if GPU else f"{torch.get_num_threads()} CPU threads"
    print(json.dumps({"device": device, "prompt_tokens": sum(map(len, prompts)), "new_tokens": sum(lengths)}))
    seconds = {}
    for contender in (ours, generate, continuous_batching):
        took = contender(model, tokenizer, prompts, lengths)
        seconds[contender.__name__] = took or LIMIT
        print(f"{contender.__name__}: {f'{took:.2f}' if took else f'over {LIMIT}'} s", flush=True)
    own = seconds.pop("ours")
    print(f"{min(seconds.values()) / own:.2f} times the better of the two")
