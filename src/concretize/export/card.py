"""The data card of `export hf`. All that it says of the pairs is counted from their own records."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from concretize.core.records import Pair
from concretize.core.version import VERSION
from concretize.report.table import Table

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
- config_name: default
  data_files:
{files}
---

# Logic problems as code and as stories

Each row is one logic problem with exactly one solution, written twice: as Z3 Python code and as a story. A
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

## Fields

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
| `extra` | Any other fields of the source rows (JSON, or null). |
| `format` | The version of this layout. |

## Grading

```python
import json
import concretize

concretize.grade(reply, json.loads(row["solution"])).status  # "correct" when every variable is right
```
"""
_MOST_LISTED = 12


def card(splits: Mapping[str, Sequence[Pair]], paths: Mapping[str, str], seed: int) -> str:
    pairs = [pair for members in splits.values() for pair in members]
    files = "\n".join(f'  - split: "{name}"\n    path: {path}' for name, path in paths.items())
    tables = {"splits": _sizes(splits).markdown(), "making": _making(pairs).markdown()}
    return _CARD.format(files=files, version=VERSION, seed=seed, **tables)


def _sizes(splits: Mapping[str, Sequence[Pair]]) -> Table:
    counts = [Counter(pair.set_name for pair in members) for members in splits.values()]
    sets = sorted({name for count in counts for name in count})
    rows: list[list[str | int]] = [[name, *(count[name] for count in counts)] for name in sets]
    rows.append(["all pairs", *map(len, splits.values())])
    rows.append(["templates", *(len({pair.cluster for pair in members}) for members in splits.values())])
    return Table(["Set", *splits], rows)


def _making(pairs: Sequence[Pair]) -> Table:
    def tally(describe: Callable[[Pair], Iterable[object]]) -> str:
        # A server's address is no part of a model's name, and the card is for publishing.
        counts = Counter(str(x).partition("@")[0] for pair in pairs for x in describe(pair) if x is not None)
        shown = [f"{name} ({count:,})" for name, count in counts.most_common(_MOST_LISTED)]
        return ", ".join(
            [*shown, *([f"{len(counts) - len(shown)} more"] if len(counts) > len(shown) else [])]
        )

    def made(field: str) -> str:
        return tally(lambda pair: [getattr(pair.made, field, None)])

    rows = {
        "Family and size": tally(lambda pair: [f"{pair.family} {pair.size}"]),
        "Writer": tally(lambda pair: [pair.made.writer if pair.made else "not recorded"]),
        "Seed": made("seed"),
        "Setting": made("setting"),
        "Half of the narrator": made("half"),
        "Wordings": tally(lambda pair: pair.made.wordings if pair.made else ()),
        "Back-translator": made("back_translator"),
        "Auditor": made("auditor"),
        "Selection": tally(lambda pair: [_selection(pair)]),
    }
    return Table(["Step", "Values, with numbers of pairs"], [row for row in rows.items() if row[1]], labels=2)


def _selection(pair: Pair) -> str:
    found = pair.difficulty
    return f"kept as hard for {found.solver}" if found and found.filtered else "not filtered by difficulty"
