"""Scripted models that know the templates: each role is a name on one loopback server."""

import re
from collections import Counter

import concretize
from concretize.core.records import write_records
from concretize.core.seeds import Rng
from concretize.puzzles.narrator import narrate
from concretize.puzzles.parse_story import answer_text, code_text, story_text
from support.server import ScriptedServer, prompt


def spoiled(solution):
    name = next(name for name, value in solution.items() if isinstance(value, bool))
    return solution | {name: not solution[name]}


def without_last_rule(code):
    return code.rstrip().rpartition("\n")[0]


class World:
    """A story is `Tale 3, draft 0.` for template 3, or the narrator's. Override a role to script a fault."""

    def __init__(self, folder, n=6, **options):
        self.templates = list(concretize.generate(n=n, **options))
        self.narrated = [narrate(template) for template in self.templates]
        self.file = folder / "templates.jsonl"
        self.pairs = folder / "narrated.jsonl"
        write_records(self.file, self.templates)
        write_records(self.pairs, self.narrated)
        self.server = ScriptedServer(self._answer)
        self.model = self.server.model

    def __enter__(self):
        self.server.__enter__()
        return self

    def __exit__(self, *error):
        self.server.__exit__(*error)

    def index(self, text):
        if tale := re.search(r"Tale (\d+)", text):
            return int(tale[1])
        return next(i for i, pair in enumerate(self.narrated) if pair.code in text or pair.content in text)

    def calls(self, role):
        """How many calls each template got."""
        return Counter(self.index(prompt(r)) for r in self.server.requests if r["model"] == role)

    def _answer(self, request):
        return getattr(self, request["model"])(self.index(prompt(request)), prompt(request), request)

    def story(self, i, text):
        draft = re.search(r"draft (\d+)", text)
        definitions = {name: f"Fact number {k}." for k, name in enumerate(self.templates[i].solution)}
        return f"Tale {i}, draft {int(draft[1]) + 1 if draft else 0}.", definitions

    def right(self, i):
        return answer_text(self.templates[i].solution)

    def wrong(self, i):
        return answer_text(spoiled(self.templates[i].solution))

    def writer(self, i, text, request):
        return (
            story_text(*self.story(i, text)) if "Final Z3 Code" not in text else self.reader(i, text, request)
        )

    def reader(self, i, text, request):
        return code_text(self.templates[i].code)

    def perfect(self, i, text, request):
        return f"{code_text(self.templates[i].code)}\n\n{self.right(i)}"

    def solver(self, i, text, request):
        """Always right on code, and wrong on the stories of odd templates."""
        return self.wrong(i) if i % 2 and self.templates[i].code not in text else self.right(i)

    def coin(self, i, text, request):
        return self.right(i) if Rng(request["seed"]).random() < 0.5 else self.wrong(i)
