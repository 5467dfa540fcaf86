"""Measures `concretize.evaluate` against a loopback server: its rate with 512 calls in flight, and its memory.

Usage: python benchmarks/throughput.py [rate] [memory]. Exits with 1 if a target is missed.

The rate's baseline is the bare openai SDK behind a semaphore, which journals, grades and reports nothing. The
rate is timed by the server, from the first request to the last reply. Each client has a process of its own.
"""

import asyncio
import json
import multiprocessing
import re
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import concretize

IN_FLIGHT = 512
SECONDS_A_CALL = 4
PAIRS = 2500
METHODS = ["formal", "natural"]
LEAST_SHARE_OF_IDEAL = 0.9
MOST_MEMORY_GROWTH = 1.25

SPAWN = multiprocessing.get_context("spawn")


def serve(delay, port, times):
    """Answers every request after `delay`, with 8 KB of text. `times` gets the first and the last moment."""
    message = {"role": "assistant", "content": "Let me check that rule. " * 340 + "\nFinal Answer: A1 = True"}
    usage = {"prompt_tokens": 700, "completion_tokens": 2000}
    body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}).encode()
    response = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s" % (
        len(body),
        body,
    )

    async def talk(reader, writer):
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
                times[0] = times[0] or time.monotonic()
                await asyncio.sleep(delay)
                writer.write(response)
                times[1], times[2] = time.monotonic(), times[2] + 1
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def listen():
        server = await asyncio.start_server(talk, "127.0.0.1", 0, backlog=4096)
        port.put(server.sockets[0].getsockname()[1])
        await server.serve_forever()

    asyncio.run(listen())


def product(url, pairs, samples):
    with tempfile.TemporaryDirectory() as run:
        limits = concretize.Limits(concurrency=IN_FLIGHT)
        concretize.evaluate(
            pairs, f"server/m@{url}", output=run, methods=METHODS, samples=samples, limits=limits
        )


def bare_sdk(url, pairs, samples):
    from openai import AsyncOpenAI

    async def every(prompts):
        async def one(prompt):
            async with slots:
                await client.chat.completions.create(
                    model="m", messages=[{"role": "user", "content": prompt}]
                )

        slots = asyncio.Semaphore(IN_FLIGHT)
        async with AsyncOpenAI(base_url=url, api_key="none", timeout=600) as client:
            await asyncio.gather(*map(one, prompts))

    rows = map(json.loads, pairs.read_text(encoding="utf-8").splitlines())
    asyncio.run(every([row[field] for row in rows for field in ("code", "content")] * samples))


def measured(client, *arguments):
    start, cpu = time.monotonic(), time.process_time()
    client(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return {"wall": time.monotonic() - start, "cpu": time.process_time() - cpu, "peak": peak}


def trial(client, pairs, samples, delay):
    port, times = SPAWN.Queue(), SPAWN.Array("d", 3, lock=False)
    server = SPAWN.Process(target=serve, args=(delay, port, times))
    server.start()
    try:
        with ProcessPoolExecutor(1, SPAWN) as pool:
            figures = pool.submit(
                measured, client, f"http://127.0.0.1:{port.get()}/v1", pairs, samples
            ).result()
    finally:
        server.terminate()
    return {**figures, "calls": int(times[2]), "calling": times[1] - times[0]}


def rate(pairs):
    print(
        "| Client | Calls | Share of the ideal rate | With start-up and report | CPU a call |\n|---|---|---|---|---|"
    )
    for name, client in (("bare openai SDK", bare_sdk), ("concretize.evaluate", product)):
        run = trial(client, pairs, 2, SECONDS_A_CALL)
        ideal = run["calls"] / IN_FLIGHT * SECONDS_A_CALL
        shares = f"{ideal / run['calling']:.1%} | {ideal / run['wall']:.1%}"
        print(
            f"| {name} | {run['calls']:,} | {shares} | {1000 * run['cpu'] / run['calls']:.1f} ms |",
            flush=True,
        )
    return ideal / run["calling"] >= LEAST_SHARE_OF_IDEAL


def memory(pairs):
    print("| Calls | Peak memory | CPU a call |\n|---|---|---|")
    peaks = []
    for samples in (1, 10):
        run = trial(product, pairs, samples, 0.2)
        peaks.append(run["peak"])
        print(
            f"| {run['calls']:,} | {run['peak']:.0f} MB | {1000 * run['cpu'] / run['calls']:.1f} ms |",
            flush=True,
        )
    return peaks[1] <= MOST_MEMORY_GROWTH * peaks[0]


def main():
    parts = {"rate": rate, "memory": memory}
    with tempfile.TemporaryDirectory() as folder:
        pairs = Path(folder) / "pairs.jsonl"
        concretize.build(n=PAIRS, output=pairs)
        missed = [name for name in sys.argv[1:] or parts if not parts[name](pairs)]
    if missed:
        sys.exit(f"missed: {', '.join(missed)}")


if __name__ == "__main__":
    main()
