import re
from collections import Counter

import pytest
from support import rows
from support.server import ScriptedServer, completion, error, prompt

import concretize
from concretize.core.seeds import Rng
from concretize.pipeline.search import ROUND, Search, random_wordings
from concretize.puzzles.narrator import WORDINGS, narrate
from concretize.puzzles.parse_story import answer_text, definition_lines


@pytest.mark.parametrize("weakness", [{"aliases"}, {"padding", "typos"}])
def test_it_finds_a_planted_weakness_and_stays_varied(weakness):
    search, rng = Search(WORDINGS, "key"), Rng("baseline")
    picks = []
    for index in range(10 * ROUND):
        picks.append(search.choose(index))
        search.learn(picks[-1], 0.8 if weakness <= set(picks[-1]) else 0.1)
    hits = Counter(pick for pick in picks if weakness <= set(pick))
    by_chance = sum(weakness <= set(random_wordings(WORDINGS, rng)) for _ in picks)
    assert hits.total() >= 2 * by_chance > 0
    assert max(hits.values()) <= hits.total() / 4


@pytest.fixture
def solver():
    """Fails exactly the stories that hold code."""
    templates = concretize.generate(size="2x3", n=80)
    by_definitions = {definition_lines(narrate(t).definitions): t.solution for t in templates}

    def answer(request):
        solution = next(found for text, found in by_definitions.items() if text in prompt(request))
        return answer_text({k: v != ("Not(" in prompt(request)) for k, v in solution.items()})

    with ScriptedServer(answer) as server:
        yield server


def build(server, output, **options):
    pool = "symbols,aliases,dialogue,padding,shuffle,typos"
    options = {"size": "2x3", "n": 24, "rollouts": 1, "search": True, "wordings": pool, **options}
    return concretize.build(solver=server.model(), output=output, **options)


def test_a_search_does_not_depend_on_concurrency(solver, tmp_path):
    one, many = (
        build(solver, tmp_path / f"{c}.jsonl", limits=concretize.Limits(concurrency=c)) for c in (1, 32)
    )
    assert one.path.read_bytes() == many.path.read_bytes()
    assert all("symbols" in row["made"]["wordings"] for row in rows(one.path))
    assert ROUND < one.funnel["tried"] < 40


def test_a_search_leaves_a_wording_whose_rollouts_are_cut_off(solver, tmp_path):
    sound = solver.answer
    solver.answer = lambda request: (
        completion("Suppose A1.", finish_reason="length")
        if re.search('["“]', prompt(request))
        else sound(request)
    )
    built = build(solver, tmp_path / "pairs.jsonl", n=30)
    _first, *later = (row["wordings"] for row in rows(tmp_path / "pairs.search.jsonl"))
    picks = [wordings for one in later for wordings in one]
    assert built.kept == 30
    assert sum("dialogue" in wordings for wordings in picks) < len(picks) / 8


def test_a_continued_search_repeats_no_call(solver, tmp_path):
    sound = solver.answer
    solver.answer = lambda request: error(500) if request["seed"] % 5 == 0 else sound(request)
    with pytest.raises(concretize.Unfinished):
        build(solver, tmp_path / "pairs.jsonl", limits=concretize.Limits(retries=0))
    failed = sum(request["seed"] % 5 == 0 for request in solver.requests)
    solver.answer = sound
    built = build(solver, tmp_path / "pairs.jsonl")
    assert (built.kept, len(solver.requests)) == (24, built.funnel["tried"] + failed)


def test_random_wordings_are_recorded(tmp_path):
    built = concretize.build(n=30, wordings="random", output=tmp_path / "pairs.jsonl")
    used = [row["made"]["wordings"] for row in rows(built.path)]
    assert {name for wordings in used for name in wordings} == set(WORDINGS)
    assert all(1 <= len(wordings) <= 3 for wordings in used)
