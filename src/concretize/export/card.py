"""The data card of `export hf`. All that it says of the pairs is counted from their own records."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from concretize.core.records import Pair
from concretize.core.version import VERSION
from concretize.export.splits import PairKey
from concretize.models.address import without_place
from concretize.puzzles.methods import METHODS
from concretize.report.table import Table

DEFAULT_CONFIG = "default"
_CARD = """\
---
pretty_name: Logic problems as code and as stories
task_categories:
- text-generation
tags:
- reasoning
- logic
- synthetic
configs:
{configs}
---

# Logic problems as code and as stories

Each row is one logic problem with {solutions}, written twice: as Z3 Python code and as a story. A
model's accuracy on the code minus its accuracy on the story shows how much it follows the wording and not the
logic. The rows were exported by concretize {version}, which implements the method of the paper "Lost in
Real-World Scenarios: Concretization Disrupts LLM Logical Reasoning".

## Splits

No two splits share a template, even under a renaming of its variables: every telling of a template, and of
its renamings, is in one split. Settings and sentence forms may recur across splits. The seed of the division
was {seed}.

{splits}
## How the pairs were made

{making}
The narrator is a rule-based writer, faithful to the code by construction. A story by a model was kept when a
model's back-translation of it stated the same constraints, which is evidence of faithfulness and no proof.
Pairs that were kept for being hard for a solver overstate that solver's gap on ordinary pairs.

## Chat format

Each of these configs has `prompt` and `completion` as lists of messages, which TRL's trainers take as they are,
and the `code` and `solution` that `concretize.rewards` need. A completion is {completion}.

{methods}
## Fields of the default config

| Field | Meaning |
|:--|:--|
| `id`, `template_id` | The pair, and the template that it tells. |
| `family`, `size`, `set` | The kind of template, and the set that the pair counts in. |
| `code` | The template, as Z3 Python code. |
| `content`, `definitions` | The story, and what each variable means in it (JSON). |
| `solution` | Each variable's value (JSON). |
| `formal_prompt`, `natural_prompt`, `answer` | The two questions, and a reply that is right for both. |
| `made`, `difficulty` | How the story was made, and what a solver scored on it (JSON, or null). |
| `spans` | Which characters of the story state which constraint (JSON). |
| `extra` | Other fields of the source rows, such as `any_solution` (JSON, or null). |
| `format` | The version of this layout. |

## Grading

```python
import concretize

concretize.grade(reply, row["solution"], code=row["code"]).status  # "correct" when it satisfies the code
```
"""
_MOST_LISTED = 12


class Card:
    """The data card of an export. `add` counts how each pair was made, and `text` gives the Markdown."""

    def __init__(self, seed: int, worked: bool) -> None:
        self._seed, self._worked, self._any_solution = seed, worked, False
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)

    @staticmethod
    def path(config: str, split: str) -> str:
        return f"{'data' if config == DEFAULT_CONFIG else config}/{split}.parquet"

    def add(self, pair: Pair) -> None:
        self._any_solution |= bool(pair.any_solution)
        for step, values in _provenance(pair).items():
            self._counts[step].update(without_place(str(value)) for value in values if value is not None)

    def text(
        self, splits: Mapping[str, Sequence[PairKey]], methods: Sequence[str], left_out: Mapping[str, int]
    ) -> str:
        configs = (
            f"- config_name: {config}\n  data_files:\n"
            + "\n".join(f'  - split: "{name}"\n    path: {self.path(config, name)}' for name in splits)
            for config in (DEFAULT_CONFIG, *methods)
        )
        making = [(step, _listed(counts)) for step, counts in self._counts.items() if counts]
        total = sum(map(len, splits.values()))
        chat: list[list[str | int]] = [
            [name, METHODS[name].summary, total - left_out.get(name, 0)] for name in methods
        ]
        return _CARD.format(
            configs="\n".join(configs),
            version=VERSION,
            seed=self._seed,
            solutions="any number of solutions" if self._any_solution else "exactly one solution",
            completion="a worked solution, and a pair for which that would be too long is left out"
            if self._worked
            else "a right reply with no reasoning",
            splits=_sizes(splits).markdown(),
            making=Table(["Step", "Values, with numbers of pairs"], making, labels=2).markdown(),
            methods=Table(["Config", "Task", "Rows"], chat, labels=2).markdown(),
        )


def _sizes(splits: Mapping[str, Sequence[PairKey]]) -> Table:
    counts = [Counter(pair.set_name for pair in members) for members in splits.values()]
    sets = sorted({name for count in counts for name in count})
    rows: list[list[str | int]] = [[name, *(count[name] for count in counts)] for name in sets]
    rows.append(["all pairs", *map(len, splits.values())])
    rows.append(["templates", *(len({pair.cluster for pair in members}) for members in splits.values())])
    return Table(["Set", *splits], rows)


def _listed(counts: Counter[str]) -> str:
    shown = [f"{name} ({count:,})" for name, count in counts.most_common(_MOST_LISTED)]
    return ", ".join([*shown, *([f"{len(counts) - len(shown)} more"] if len(counts) > len(shown) else [])])


def _provenance(pair: Pair) -> dict[str, Iterable[object]]:
    made, found = dict(pair.made or {}), pair.difficulty
    solver = without_place(found.solver) if found and found.filtered else None
    return {
        "Family and size": [f"{pair.family} {pair.size}"],
        "Writer": [made.get("writer", "not recorded")],
        "Seed": [made.get("seed")],
        "Setting": [made.get("setting")],
        "Half of the narrator": [made.get("half")],
        "Wordings": made.get("wordings", ()),
        "Back-translator": [made.get("back_translator")],
        "Auditor": [made.get("auditor")],
        "Selection": [f"kept as hard for {solver}" if solver else "not filtered by difficulty"],
    }
