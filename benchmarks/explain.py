"""Time and peak GPU memory of `explain` on one prompt, beside the plain way to get the same numbers.

    python benchmarks/explain.py                       Qwen3-8B's shape with random weights, on a GPU
    python benchmarks/explain.py --tiny --tokens 300   a small twin for a CPU, which reports no memory
    python benchmarks/explain.py --count --tokens 8000 with no GPU: adds up the sizes of live tensors, and
                                                       computes nothing; a kernel's scratch is not seen

The plain version is one forward and one backward pass with all activations and all logits kept. It is run
with the weights as they are loaded, and again with the weights frozen.
"""

import argparse
import gc
import statistics
import time
import weakref
from unittest.mock import patch

import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from transformers import AutoModelForCausalLM, Qwen3Config

from concretize.analysis.explain.influence import attribute

QWEN3_8B = {
    "hidden_size": 4096,
    "intermediate_size": 12288,
    "num_hidden_layers": 36,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "vocab_size": 151936,
    "max_position_embeddings": 40960,
}
TINY = {**QWEN3_8B, "hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "vocab_size": 2000}
ANSWER_TOKENS = 64


def plain(model, prompt, answer):
    ids = torch.tensor([prompt + answer], device=model.device)
    embeddings = model.get_input_embeddings()(ids).detach().requires_grad_()
    logits = model(inputs_embeds=embeddings, use_cache=False).logits[0, :-1]
    scores = logits.float().log_softmax(-1).gather(1, ids[0, 1:, None])[:, 0]
    scores[len(prompt) - 1 :].sum().backward()
    saliency = (embeddings.grad.float() * embeddings.detach().float()).sum(-1)[0, : len(prompt)]
    return (saliency / saliency.abs().sum()).tolist(), (-scores[: len(prompt) - 1]).exp().tolist()


def ours(model, prompt, answer):
    found = attribute(model, prompt, answer)
    return found.influence, found.perplexity[1:]


# The second run of `explain` shows how much two runs of one computation differ.
VERSIONS = [
    ("explain", ours, True),
    ("explain again", ours, True),
    ("plain, frozen", plain, False),
    ("plain", plain, True),
]


def measure(version, model, prompt, answer, repeats):
    """The result, the median seconds after one warm-up, and the peak GB; None when memory runs out."""
    on_gpu = model.device.type == "cuda"
    model.zero_grad(set_to_none=True)
    gc.collect()
    if on_gpu:
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
    seconds = []
    for _ in range(repeats + 1):
        model.zero_grad(set_to_none=True)
        start = time.perf_counter()
        try:
            result = version(model, prompt, answer)
        except torch.OutOfMemoryError:
            return None
        seconds.append(time.perf_counter() - start)
    peak = ""
    if on_gpu:
        allocated, reserved = torch.cuda.max_memory_allocated(), torch.cuda.max_memory_reserved()
        peak = f"{allocated / 1e9:.1f} GB allocated, {reserved / 1e9:.1f} GB reserved"
    return result, statistics.median(seconds[1:]), peak


def differences(result, reference):
    influence, perplexity = (torch.tensor(values) for values in result)
    distance = (influence - torch.tensor(reference[0])).abs().sum()
    ratio = (perplexity / torch.tensor(reference[1]) - 1).abs().max()
    return f"from explain's: influence {distance:.1e} (L1), perplexity {ratio:.1e} (largest, relative)"


def compare(model, tokens, repeats):
    ids = torch.randint(model.config.vocab_size, (tokens + ANSWER_TOKENS,)).tolist()
    reference = None
    for name, version, trainable in VERSIONS:
        model.requires_grad_(trainable)
        measured = measure(version, model, ids[:tokens], ids[tokens:], repeats)
        if measured is None:
            print(f"{tokens:>6} tokens  {name:<14} out of memory", flush=True)
            continue
        result, seconds, peak = measured
        apart = differences(result, reference) if reference else ""
        reference = result if name == "explain" else reference
        print(f"{tokens:>6} tokens  {name:<14} {seconds:6.2f} s  {peak}  {apart}", flush=True)


class LiveBytes(TorchDispatchMode):
    """The most bytes that were held at once, by `tensors` and by those that operations made."""

    def __init__(self, tensors):
        super().__init__()
        self.sizes, self.peak = {}, 0
        for tensor in tensors:
            self.add(tensor.untyped_storage())

    def add(self, storage):
        if id(storage) not in self.sizes:
            self.sizes[id(storage)] = storage.nbytes()
            self.peak = max(self.peak, sum(self.sizes.values()))
            weakref.finalize(storage, self.sizes.pop, id(storage))

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        result = operation(*arguments, **(options or {}))
        for tensor in filter(torch.is_tensor, tree_leaves(result)):
            self.add(tensor.untyped_storage())
        return result


def count(config, tokens):
    """The tensors have shapes and no contents, so any number will do where one is read."""
    reads = patch.multiple(FakeTensor, item=lambda _: 1.0, tolist=lambda _: [1.0])
    with FakeTensorMode(allow_non_fake_inputs=True), reads:
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()
        for name, version, trainable in [VERSIONS[0], *VERSIONS[2:]]:
            model.requires_grad_(trainable)
            with LiveBytes(model.parameters()) as live:
                version(model, [1] * tokens, [1] * ANSWER_TOKENS)
            print(f"{tokens:>6} tokens  {name:<14} {live.peak / 1e9:.1f} GB of tensors, counted", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tiny", action="store_true")
    parser.add_argument("--count", action="store_true")
    parser.add_argument("--tokens", type=int, nargs="+", default=[8000, 4000, 2000])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    config = Qwen3Config(**(TINY if options.tiny else QWEN3_8B))
    if options.count:
        for tokens in options.tokens:
            count(config, tokens)
        return
    device = "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cpu" and not options.tiny:
        parser.error("the 8B shape needs a GPU; pass --tiny or --count")
    torch.manual_seed(0)
    with torch.device(device):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()
    hardware = torch.cuda.get_device_name() if device == "cuda" else "CPU"
    print(f"{model.num_parameters():,} weights in bfloat16, {hardware}, torch {torch.__version__}")
    for tokens in options.tokens:
        compare(model, tokens, options.repeats)


if __name__ == "__main__":
    main()
