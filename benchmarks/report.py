"""The report at the paper's size, beside a plain page that writes every reply out as HTML.

    python benchmarks/report.py [--pairs 2500] [--reply 8000] [--keep FOLDER]

The pairs are the narrator's. The results are simulated: they time the report and say nothing about any model.
Chromium must be on PATH. The plain page is opened with only `--plain` of the pairs, since it cannot take them
all.
"""

import argparse
import html
import itertools
import resource
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import concretize
from concretize.core.files import read_jsonl
from concretize.core.records import Result, write_records
from concretize.core.runs import PAIRS, RESULTS, Manifest, ModelUse, write_manifest
from concretize.core.seeds import Rng
from concretize.logic.problem import violated
from concretize.logic.reader import read_code
from concretize.puzzles.methods import DEFAULT_METHODS
from concretize.puzzles.narrator import narrate

SETS = [("sat", "3x3"), ("sat", "3x5"), ("sat", "5x5"), ("int", "3i3b"), ("abelian", "3i3b3g")]
SKILL = {"simulated/a": 0.97, "simulated/b": 0.9, "simulated/c": 0.8, "simulated/d": 0.7, "simulated/e": 0.5}
EASE = {"formal": 1.0, "natural": 0.6, "abstract": 0.8, "z3": 0.9}
READY = "#browser[aria-busy=false]"


def simulated(pairs, length):
    """Replies are drawn from shuffled words, which compress worse than a model's prose."""
    rng = Rng("report benchmark")
    words = " ".join(pair.content + pair.code for pair in pairs[:: len(pairs) // 50 + 1]).split(" ")
    prose = " ".join(rng.choice(words) for _ in range(500_000 + length))
    for pair in pairs:
        problem = read_code(pair.code)
        for model, method in itertools.product(SKILL, DEFAULT_METHODS):
            size = rng.between(length // 4, length * 7 // 4)
            start = rng.below(len(prose) - size)
            fields = {"status": "correct", "answer": pair.solution}
            if rng.random() > SKILL[model] * EASE[method]:
                name = rng.choice([name for name, value in pair.solution.items() if isinstance(value, bool)])
                answer = pair.solution | {name: not pair.solution[name]}
                fields = {"status": "wrong", "answer": answer, "violated": violated(problem, answer)}
            call = {"id": pair.id, "model": model, "method": method, "sample": 0}
            yield Result(**call, **fields, reply=prose[start : start + size], completion_tokens=size // 4)


def write_run(run, n, length):
    pairs = [narrate(t) for family, size in SETS for t in concretize.generate(family, size, n // len(SETS))]
    write_records(run / PAIRS, pairs)
    write_manifest(
        run, Manifest(kind="eval", models=[ModelUse(name=name) for name in SKILL], methods=DEFAULT_METHODS)
    )
    return write_records(run / RESULTS, simulated(pairs, length))


def write_plain(run, path, rows):
    with path.open("w", encoding="utf-8") as page:
        for _, row in itertools.islice(read_jsonl(run / RESULTS), rows):
            page.write(f"<h3>{html.escape(row['id'])}</h3><p>{html.escape(row['reply'])}</p>")


def timed(action, *arguments, clock=time.process_time):
    start = clock()
    action(*arguments)
    return clock() - start


def new_page(browser):
    """A page, and a clock of the CPU time that its process has used."""
    page = browser.new_page()
    page.set_default_timeout(600_000)
    page.goto(
        Path(__file__).resolve().parent.as_uri()
    )  # so that the file to be timed opens in this same process
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def clock():
        return next(
            m["value"]
            for m in session.send("Performance.getMetrics")["metrics"]
            if m["name"] == "ProcessTime"
        )

    return page, clock


def open_until(page, path, selector):
    page.goto(path.as_uri())
    page.wait_for_selector(selector)


def refilter(page, choice):
    page.select_option("#pick-filter", index=choice)
    page.wait_for_selector(READY)


def in_browser(report, plain):
    """CPU seconds to open the report, to filter its pairs (the median), and to open the plain page."""
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page, clock = new_page(browser)
        opening = timed(open_until, page, report, READY, clock=clock)
        filtering = statistics.median(timed(refilter, page, choice, clock=clock) for choice in range(1, 10))
        page, clock = new_page(browser)
        return opening, filtering, timed(open_until, page, plain, "h3", clock=clock)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=2500)
    parser.add_argument("--reply", type=int, default=8000, help="a reply's mean length in characters")
    parser.add_argument("--plain", type=float, default=0.1)
    parser.add_argument("--keep", type=Path, help="write the run here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run, plain = (options.keep or Path(scratch) / "run").resolve(), Path(scratch) / "plain.html"
        rows = write_run(run, options.pairs, options.reply)
        print(f"{rows:,} results, {(run / RESULTS).stat().st_size / 1e6:.0f} MB")
        ours = timed(concretize.write_report, run)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        size = (run / "report.html").stat().st_size / 1e6
        print(f"report: written in {ours:.1f} s of CPU, peak memory {peak:.0f} MB, page {size:.0f} MB")
        theirs = timed(write_plain, run, plain, rows)
        print(f"plain page: written in {theirs:.1f} s of CPU, page {plain.stat().st_size / 1e6:.0f} MB")
        write_plain(run, plain, int(rows * options.plain))
        opening, filtering, plain_opening = in_browser(run / "report.html", plain)
        print(
            f"report: opens in {opening:.1f} s of CPU; a filter shows its first pair in {1000 * filtering:.0f} ms"
        )
        print(f"plain page with {options.plain:.0%} of the pairs: opens in {plain_opening:.1f} s of CPU")


if __name__ == "__main__":
    main()
