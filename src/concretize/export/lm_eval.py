"""Writes pairs as a folder of tasks for lm-evaluation-harness."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from concretize.core.errors import InputError
from concretize.core.files import PathLike, write_jsonl, write_text
from concretize.core.options import checked, documents
from concretize.core.records import Pair
from concretize.data.pairs import read_pairs
from concretize.export.folder import exporting
from concretize.export.options import LmEvalOptions
from concretize.export.task_rows import task_row
from concretize.models.profile import DEFAULT_CAP
from concretize.pipeline.evaluate import balanced
from concretize.puzzles.methods import METHODS
from concretize.puzzles.prompts import Prompts
from concretize.runs.grid import read_methods

# The harness's defaults would stop a reply at its first blank line, or after 256 tokens.
_TASK = """\
task: "{task}"
tag: "{name}"
custom_dataset: !function {name}_hooks.load
dataset_kwargs:
  file: "{task}.jsonl"
test_split: test
output_type: generate_until
num_fewshot: 0
doc_to_text: prompt
doc_to_target: answer
generation_kwargs:
  until: []
  max_gen_toks: {max_tokens}
  do_sample: false
  temperature: 0.0
process_results: !function {name}_hooks.process_results
metric_list:
  - metric: acc
    aggregation: mean
    higher_is_better: true
  - metric: no_answer
    aggregation: mean
    higher_is_better: false
metadata:
  version: 1
"""
_HOOKS = '''\
"""Finds the data beside this file, so that the folder can move, and grades with concretize."""

from pathlib import Path

from concretize.integrations import lm_eval

process_results = lm_eval.process_results


def load(file, **_):
    return lm_eval.load(Path(__file__).with_name(file))
'''


@documents(LmEvalOptions)
def export_lm_eval(
    pairs: PathLike | Iterable[Pair], *, output: PathLike, **options: Unpack[LmEvalOptions]
) -> list[str]:
    """Write a task folder for lm-evaluation-harness, and return the names of its tasks.

    There is one task for each method, such as `concretize_natural`, and the tag `name` runs them all:
    `lm_eval --include_path OUTPUT --tasks concretize`. The harness needs concretize installed, to grade.

    Options:
        {options}
    """
    options = checked(LmEvalOptions, options, "export lm-eval")
    name, max_tokens = options["name"], options["max_tokens"] or DEFAULT_CAP
    if not re.fullmatch(r"[A-Za-z][\w-]{0,60}", name, re.ASCII):
        raise InputError(f"--name {name!r}: use letters, digits, - and _, and start with a letter")
    tasks = {method: f"{name}_{method}" for method in read_methods(options["methods"], METHODS)}
    texts, ordered = Prompts.load(options["prompts"]), balanced(read_pairs(pairs))
    with exporting(Path(output), "lm-eval") as place:
        write_text(place(f"{name}_hooks.py"), _HOOKS)
        for method, task in tasks.items():
            write_text(place(f"{task}.yaml"), _TASK.format(task=task, name=name, max_tokens=max_tokens))
            write_jsonl(place(f"{task}.jsonl"), (task_row(pair, method, texts) for pair in ordered))
    return list(tasks.values())
