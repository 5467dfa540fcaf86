"""Serves two scripted models for `train translators`, and writes the texts that its small configs read.

    python benchmarks/training/scripted.py configs/train/cpu-both-ways.toml [--port 8123] [--texts runs/texts]

Both read the narrator's sentence forms for a forbidden pair by rule, and skip a sentence in any other form.
`auditor` writes back what it read as Z3 code. `solver` solves it, and has one known weakness: it overlooks every
rule that says "at least one of two things is true", and then takes the first answer that fits the rest.
"""

import argparse
import functools
import itertools
import re
import sys
import threading
from pathlib import Path

from concretize.core.files import write_jsonl
from concretize.logic.printer import to_code
from concretize.logic.problem import Problem, violated
from concretize.puzzles.narrator import Style
from concretize.puzzles.narrator.forms import forms
from concretize.puzzles.narrator.settings import allowed, either
from concretize.puzzles.parse_story import answer_text, code_text
from concretize.training.config import read_recipe
from concretize.training.data import opening
from concretize.training.inputs import read_inputs

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from support.server import ScriptedServer, prompt

SETTINGS = (Path(__file__).parents[2] / "configs" / "train" / "settings",)
WEAKNESS = "at least one of two things is true"


@functools.cache
def negations():
    facts = (fact for setting in allowed(Style(settings=SETTINGS)) for fact, _paraphrase in setting.facts)
    return {either(fact, 0).lower(): either(fact, 1).lower() for fact in facts}


@functools.cache
def patterns():
    """A pattern for each form, over a sentence whose clauses have become <+A1> or <-A1>."""
    found = []
    for form in sorted(forms("a")["pair"], key=lambda form: -len(form.text)):
        text = re.escape(form.text.removesuffix(".")).replace(r"\{plan\}", r"[\w ]+")
        found.append(re.compile(r"(?:[^<]*[,:] )?" + re.sub(r"\\\{(\w+)\\\}", r"<(?P<\1>[+-]\\w+)>", text)))
    return found


def read(request, overlooked=None):
    story, _, listed = request.lower().rpartition("definitions:")
    meanings = {name.upper(): meaning for name, meaning in re.findall(r"^([a-z]\d+): (.*)\.$", listed, re.M)}
    clauses = {meaning: f"<+{name}>" for name, meaning in meanings.items()}
    clauses |= {
        negations()[meaning]: f"<-{name}>" for name, meaning in meanings.items() if meaning in negations()
    }
    for clause in sorted(clauses, key=len, reverse=True):
        story = story.replace(clause, clauses[clause])
    sentences = (one for one in re.split(r"[.?!]\s+", story) if not (overlooked and overlooked in one))
    rules = (next(filter(None, (form.fullmatch(one) for form in patterns())), None) for one in sentences)
    return Problem(tuple(("bool", name) for name in meanings), tuple(map(forbidden, filter(None, rules))))


def forbidden(found):
    def literal(slot, clause):
        variable = ("bool", clause[1:])
        return variable if (clause[0] == "+") != slot.startswith("not_") else ("not", variable)

    return ("not", ("and", *(literal(slot, clause) for slot, clause in found.groupdict().items())))


def answer(request):
    if request["model"] == "auditor":
        return code_text(to_code(read(prompt(request))))
    problem = read(prompt(request), overlooked=WEAKNESS)
    names = [name for _, name in problem.variables]
    options = (
        dict(zip(names, values, strict=True))
        for values in itertools.product((False, True), repeat=len(names))
    )
    return answer_text(next((values for values in options if not violated(problem, values)), {}))


def write_texts(folder, config):
    """The warm start's stories stand in for real puzzles, since the small models know no other English.

    They are told afresh, and like every training pair they have no held-out template.
    """
    supply = read_inputs(read_recipe("warmup", config, {"seed": 1})).supplies[-1]
    pairs = [supply[number] for number in range(500)]
    write_jsonl(folder / "puzzles.jsonl", ({"text": pair.content} for pair in pairs))
    write_jsonl(folder / "backgrounds.jsonl", ({"text": text} for text in sorted(set(map(opening, pairs)))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warmup", type=Path, help="the config of the warm start")
    parser.add_argument("--port", type=int, default=8123)
    parser.add_argument("--texts", type=Path, default=Path("runs/texts"))
    options = parser.parse_args()
    write_texts(options.texts, options.warmup)
    server = ScriptedServer(answer)
    server.port = options.port
    with server:
        print(f"serving at {server.url}", flush=True)
        threading.Event().wait()
