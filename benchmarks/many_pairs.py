"""Measures a narrator build's rate, and the memory of `eval` and `export hf`, beside release 0.1.0 from git.

Usage: python benchmarks/many_pairs.py build|eval|export [PAIRS]
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import harmonic_mean

import loky
from throughput import SPAWN, serve

import concretize

ROOT = Path(__file__).parent.parent
RELEASE, ROUNDS = "ddf4d06", 10
# The first build pays for imports and fills caches, and is not timed.
TIMED = """
import os, sys, time, concretize, loky
concretize.build(n=100, seed=1, output=sys.argv[1])
wall, cpu = time.perf_counter(), time.process_time()
concretize.build(n=int(sys.argv[2]), output=sys.argv[1])
print(time.perf_counter() - wall, time.process_time() - cpu, sum(os.times()[2:4]))
"""
PEAK = """
import resource, sys, concretize
pairs, output, *model = sys.argv[1:]
if model:
    concretize.evaluate(pairs, model[0], methods="natural", output=output)
else:
    concretize.export_hf(pairs, output=output)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1024 if sys.platform == "darwin" else 1))
"""


def figures(source, script, *arguments, cores=1):
    environment = os.environ | {"PYTHONPATH": str(source), "LOKY_MAX_CPU_COUNT": str(cores)}
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return [*map(float, subprocess.check_output(command, env=environment, stderr=subprocess.DEVNULL).split())]


def build(folder, pairs=100_000):
    """On one core by CPU time, in alternating rounds so that both meet the same load. On all by the clock."""

    def measure(source, count, cores=1):
        times = figures(source, TIMED, folder / "pairs.jsonl", count, cores=cores)
        with (folder / "pairs.jsonl").open("rb") as file:
            return times, hashlib.file_digest(file, "sha256").hexdigest()

    runs = [measure(source / "src", pairs // ROUNDS) for _ in range(ROUNDS) for source in (folder, ROOT)]
    rates, digests = [pairs // ROUNDS / times[1] for times, _ in runs], [digest for _, digest in runs]
    before, now = harmonic_mean(rates[::2]), harmonic_mean(rates[1::2])
    ratios = [new / old for old, new in zip(rates[::2], rates[1::2], strict=True)]
    print(f"sat 3x3, {'the same bytes' if len(set(digests)) == 1 else 'OTHER BYTES'}")
    print(f"1 core: {before:,.0f} pairs a second in release 0.1.0, {now:,.0f} now")
    print(f"{now / before:.2f} times, from {min(ratios):.2f} to {max(ratios):.2f} in {ROUNDS} rounds")
    (wall, cpu, workers), _ = measure(ROOT / "src", pairs, loky.cpu_count())
    print(f"{loky.cpu_count()} cores: {pairs / wall:,.0f} pairs a second")
    print(f"the main process took {cpu:.1f} of {cpu + workers:.1f} CPU seconds, in {wall:.1f} by the clock")


def memory(folder, pairs=20_000, *model):
    """What each further pair adds to the peak, between a third of `pairs` and all. With no model, an export's."""
    sizes = (pairs // 3, pairs)
    files = [concretize.build(n=n, output=folder / f"{n}.jsonl").path for n in sizes]
    for name, source in (("release 0.1.0", folder / "src"), ("now", ROOT / "src")):
        few, many = (figures(source, PEAK, file, folder / f"{name} {file.stem}", *model)[0] for file in files)
        each = (many - few) / (sizes[1] - sizes[0])
        print(f"{name}: {many / 1024:,.0f} MB for {pairs:,} pairs, {each:.1f} KB for each further pair")


def evaluation(folder, pairs=20_000):
    port, times = SPAWN.Queue(), SPAWN.Array("d", 3, lock=False)
    SPAWN.Process(target=serve, args=(0, port, times), daemon=True).start()
    memory(folder, pairs, f"server/m@http://127.0.0.1:{port.get()}/v1")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
        command = {"build": build, "eval": evaluation, "export": memory}[sys.argv[1]]
        command(Path(scratch), *map(int, sys.argv[2:]))
