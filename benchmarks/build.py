"""Measures a narrator build beside release 0.1.0, which is taken from the git history, and compares their bytes.

python benchmarks/build.py [PAIRS]
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
RELEASE = "ddf4d06"
# The first build pays for imports and fills caches, and is not timed.
TIMED = """
import sys, time, concretize
concretize.build(n=100, seed=1, output=sys.argv[1])
wall, cpu = time.perf_counter(), time.process_time()
concretize.build(n=int(sys.argv[2]), output=sys.argv[1])
print(time.perf_counter() - wall, time.process_time() - cpu)
"""


def measure(source: Path, output: Path, pairs: int, cores: int) -> tuple[float, str]:
    """Pairs a second, by CPU time on one core and by the clock on several, and a digest of the file."""
    environment = os.environ | {"PYTHONPATH": str(source), "LOKY_MAX_CPU_COUNT": str(cores)}
    command = [sys.executable, "-c", TIMED, str(output), str(pairs)]
    wall, cpu = map(
        float, subprocess.check_output(command, env=environment, stderr=subprocess.DEVNULL).split()
    )
    with output.open("rb") as file:
        return pairs / (cpu if cores == 1 else wall), hashlib.file_digest(file, "sha256").hexdigest()


def main(pairs: int = 100_000) -> None:
    import loky

    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        output = Path(folder, "pairs.jsonl")
        baseline, expected = measure(Path(folder, "src"), output, pairs, 1)
        print(f"{pairs:,} pairs of sat 3x3\nrelease 0.1.0, 1 core: {baseline:,.0f} pairs a second")
        for cores in dict.fromkeys((1, loky.cpu_count())):
            rate, found = measure(ROOT / "src", output, pairs, cores)
            same = "the same bytes" if found == expected else "OTHER BYTES"
            print(f"now, {cores} core(s): {rate:,.0f} pairs a second, {rate / baseline:.1f} times, {same}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
