"""Has a reader who cannot see the templates turn stories of the wording `varied` back into code.

    python benchmarks/blind_reading.py write FOLDER     the stories, and instructions for the reader
    python benchmarks/blind_reading.py score FOLDER     compares FOLDER/answers*.txt with the templates
    python benchmarks/blind_reading.py count            how many constructions the grammar has

The stories are chosen so that every frame of a rule, and every phrase that a rule can hold, occurs in one. `write`
and `score` make the same choice, so no key is written anywhere.
"""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

from concretize.core.records import Pair, Template
from concretize.core.seeds import Rng
from concretize.logic.printer import show
from concretize.logic.problem import ranges
from concretize.logic.reader import read_code
from concretize.logic.terms import Node, evaluate
from concretize.puzzles.narrator import Style, narrate
from concretize.puzzles.narrator.grammar import OPTIONS, PART, TONES, bound, grammar
from concretize.puzzles.narrator.lexicon import lexicon
from concretize.puzzles.narrator.style import HALVES, Half

CANDIDATES, RULES, STORIES_IN_A_FILE = 1500, 7, 25
BOOLEANS, INTEGERS = ["p", "q", "r", "s", "t"], ["x", "y", "z"]
KINDS = ("fact", "pair", "triple", "branch", "same", "linear", "modular", "count", "score", "distinct")
OF_BOOLEANS = [
    *["Not(And({a}, {b}))"] * 6,
    *["Not(And({p}, {q}))"] * 3,
    *("{a}", "Or({a}, {b}, {c})", "Not(And({p}, {q}, {r}))", "If({a}, {b}, {c})", "{a} == {b}"),
    *("AtMost({a}, {b}, {c}, {d}, 2)", "If({a}, {k}, 0) + If({b}, {m}, 0) + If({c}, 1, 0) >= {m}"),
]
OF_INTEGERS = [
    *("{k}*{x} + {y} == {n}", "{x} - {y} == {k}", "{x} + {m}*{y} <= {n}"),
    *("({k}*{x} + {y}) % {m} == 1", "({x} + {y}) % {m} == 0", "Distinct(x, y, z)"),
]
INSTRUCTIONS = """# Read stories back into code

Each `stories-K.txt` holds stories that start with a line `=== N`, and end with the definitions of their variables.
Write `answers-K.txt` beside it: for each story the line `=== N`, then one Z3 expression a line, one for each rule.

    === 7
    Implies(Not(p), q)
    Or(p, Not(r), s)
    AtMost(p, q, Not(r), t, 2)
    (3*x + y) % 4 == 1

- Write what the English says, as you would understand it. Do not solve the puzzle, and do not merge rules.
- A sentence may hold two rules, and a rule may take two sentences. "If so ..., if not ..." is one rule: `If(p, q, r)`.
- Leave out the ranges of numbers.
- Where a rule could fairly be read in two ways, or is not natural English, add `# ` and a few words after it.
- Read the stories yourself, with no program, and open no other file.
"""


def template(rng: Rng, number: int) -> Template:
    counted = number % 5 == 0
    lines = [f"{', '.join(INTEGERS)} = Ints('{' '.join(INTEGERS)}')"] * counted
    lines += [f"solver.add(And({name} >= 0, {name} <= 9))" for name in INTEGERS if counted]
    lines += [f"{', '.join(BOOLEANS)} = Bools('{' '.join(BOOLEANS)}')"] * (not counted)
    for shape in rng.sample(OF_INTEGERS, 5) if counted else rng.sample(OF_BOOLEANS, RULES):
        names = rng.shuffled(BOOLEANS)
        slots = {slot: rng.choice([name, f"Not({name})"]) for slot, name in zip("abcd", names, strict=False)}
        slots |= dict(zip("pqrxy", names[:3] + rng.sample(INTEGERS, 2), strict=True))
        rule = shape.format(**slots, k=rng.between(2, 4), m=rng.between(3, 5), n=rng.between(8, 15))
        lines.append(f"solver.add({rule})")
    code = "\n".join(["from z3 import *", "solver = Solver()", *lines, ""])
    # The narrator never reads the solution, so the rules need not have one.
    unread = dict.fromkeys(INTEGERS if counted else BOOLEANS, 0)
    return Template(id=str(number), family="custom", size="", code=code, solution=unread)


def constructions(text: str, parts: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """The text with each of its choices of words made, and each of its parts filled in."""
    if found := OPTIONS.search(text):
        options = found[1].split("|")
    elif found := PART.search(text):
        options = [bound(option, found[2]) if found[2] else option for option in parts[found[1]]]
    else:
        yield text
        return
    for option in dict.fromkeys(options):
        yield from constructions(text[: found.start()] + option + text[found.end() :], parts)


def count(half: Half) -> None:
    """In the neutral tone, before any fact is filled in."""
    source = grammar(half, "neutral")
    for kind in KINDS:
        frames = [form for group in source.forms.values() for form in group if form.table == kind]
        found = {text for form in frames for text in constructions(form.text, source.parts)}
        print(f"half {half}, {kind}: {len(frames)} frames, {len(found):,} constructions")
    words = lexicon(half)
    nouns = {noun for one in words.classes.values() for noun in (*one.one, *one.many)}
    print(
        f"half {half}: {len(nouns):,} nouns, {len({*words.words['names'], *words.words['surnames']})} names"
    )


def pieces(half: Half) -> tuple[set[str], set[str]]:
    """The ids of the frames, and the runs of words in the frames and in the parts that they reach."""
    frames, texts = set(), set()
    for source in (grammar(half, tone) for tone in TONES):
        forms = [form for group in source.forms.values() for form in group if form.table in KINDS]
        frames |= {form.id for form in forms}
        waiting, seen = ["<and>", "<semicolon>", *(form.text for form in forms)], set()
        while waiting:
            if (text := waiting.pop()) not in seen:
                seen.add(text)
                waiting += [option for name, _ in PART.findall(text) for option in source.parts[name]]
        texts |= seen
    modals = {modal for text in texts for modal in re.findall(r":(\w[^}]*)\}", text)}
    bare = (one for text in texts for one in constructions(re.sub(r"<[^>]*>|\{[^}]*\}", ";", text), {}))
    runs = {run.strip() for one in bare for run in re.split(r"[,.;:?()]", one.lower())}
    return frames, modals | runs - {""}


def chosen(half: Half) -> list[Pair]:
    """A greedy cover of the half's frames and phrases."""
    frames, phrases = pieces(half)
    holds = {}
    for number in range(CANDIDATES):
        wordings = ("varied", "conditionals") if number % 9 == 1 else ("varied",)
        pair = narrate(template(Rng(half, number), number), Style(wordings, half))
        spans = [span for span in pair.spans if span.kind == "rule"]
        text = " ".join(re.findall(r"[\w'-]+", pair.content[spans[0].start : spans[-1].end].lower()))
        found = {phrase for phrase in phrases if f" {phrase} " in f" {text} "}
        holds[number] = pair, found | {(span.form or "").partition("/")[0] for span in spans}
    left, pairs = frames | phrases, []
    while left & (best := max(holds.values(), key=lambda one: len(one[1] & left)))[1]:
        pairs.append(best[0])
        left -= best[1]
    print(f"half {half}: {len(frames)} frames and {len(phrases)} phrases; in no story: {sorted(left)}")
    return pairs


def write(folder: Path, pairs: list[Pair]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "INSTRUCTIONS.md").write_text(INSTRUCTIONS)
    texts = [
        "\n".join([f"=== {number}", pair.content, *map(": ".join, pair.definitions.items()), "\n"])
        for number, pair in enumerate(pairs, start=1)
    ]
    for file, start in enumerate(range(0, len(texts), STORIES_IN_A_FILE), start=1):
        (folder / f"stories-{file}.txt").write_text("".join(texts[start : start + STORIES_IN_A_FILE]))
    print(f"{len(pairs)} stories, {sum(span.kind == 'rule' for pair in pairs for span in pair.spans)} rules")


def truth_table(term: Node, names: list[str]) -> list[object]:
    values = (False, True) if names == BOOLEANS else range(10)
    return [evaluate(term, dict(zip(names, row, strict=True))) for row in product(values, repeat=len(names))]


def score(folder: Path, pairs: list[Pair]) -> None:
    """A rule matches if one of the reader's lines for that story has its truth table."""
    parts = re.split(
        r"(?m)^=== (\d+)\s*$", "\n".join(file.read_text() for file in folder.glob("answers*.txt"))
    )
    answers = dict(zip(map(int, parts[1::2]), parts[2::2], strict=True))
    matched = total = 0
    for number, pair in enumerate(pairs, start=1):
        problem, names = read_code(pair.code), list(pair.definitions)
        lines = [line for text in answers[number].splitlines() if (line := text.partition("#")[0].strip())]
        head = pair.code.partition("solver.add")[0]
        read = read_code(head + "".join(f"solver.add({line})\n" for line in lines)).constraints
        tables = [truth_table(term, names) for term in read]
        for index in range(len(ranges(problem)), len(problem.constraints)):
            total += 1
            if truth_table(problem.constraints[index], names) in tables:
                matched += 1
                continue
            told = [pair.content[span.start : span.end] for span in pair.spans if span.constraint == index]
            print(f"story {number}: {show(problem.constraints[index])} was misread from {told}")
    print(f"{matched} of {total} rules match")


if __name__ == "__main__":
    if sys.argv[1] == "count":
        for half in HALVES:
            count(half)
    else:
        command = {"write": write, "score": score}[sys.argv[1]]
        command(Path(sys.argv[2]), [pair for half in HALVES for pair in chosen(half)])
