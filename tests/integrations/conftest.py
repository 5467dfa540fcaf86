import pytest

from concretize import generate
from concretize.core.records import write_records
from concretize.puzzles.narrator import narrate
from concretize.puzzles.parse_story import answer_text
from concretize.puzzles.prompts import Prompts


@pytest.fixture(scope="module")
def pairs():
    return [narrate(template) for size in ("2x2", "3i3b3g") for template in generate(size=size, n=4)]


@pytest.fixture
def file(pairs, tmp_path):
    write_records(tmp_path / "pairs.jsonl", pairs)
    return tmp_path / "pairs.jsonl"


@pytest.fixture
def known(pairs):
    """A reply to each prompt: right on all code and on half the stories. Of the other stories, half get no answer."""
    replies = {}
    for index, pair in enumerate(pairs):
        good = f"Working.\n\nMore working.\n\n{answer_text(pair.solution)}"
        bad = answer_text({name: not v if isinstance(v, bool) else v for name, v in pair.solution.items()})
        replies[Prompts().solve(pair, "formal")] = good
        replies[Prompts().solve(pair, "natural")] = [good, good, bad, "I give up."][index % 4]
    return replies
