"""Whole plain stories."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from itertools import pairwise, product

import pytest
from support.stories import FAMILIES, assert_faithful, custom, generated, stated
from support.story_reader import integer

from concretize.core.errors import InputError
from concretize.core.records import Difficulty, Pair, Template
from concretize.logic.problem import ranges
from concretize.logic.reader import read_code
from concretize.puzzles.guards import fault
from concretize.puzzles.narrator import WORDINGS, Style, narrate, narrate_row
from concretize.puzzles.narrator.settings import built_in
from concretize.puzzles.parse_story import Story


@pytest.mark.parametrize("setting", [setting.name for setting in built_in()])
def test_every_setting_tells_every_family_faithfully(setting):
    for family, size in (("sat", "5x5"), ("int", "6i2b"), ("abelian", None)):
        (template,) = generated(family, 1, size)
        pair = narrate(
            template, Style(("aliases",), setting=setting), seed=len(setting), telling=ord(setting[1])
        )
        assert_faithful(pair, limit=9)
        assert fault(Story(pair.content, pair.definitions), pair.solution) is None


@pytest.mark.parametrize("family", FAMILIES)
def test_a_pair_keeps_its_template_and_records_how_it_was_made(family):
    (template,) = generated(family, 1)
    pair = narrate(template, Style(half="b"), seed=4, telling=2)
    assert template.row().items() <= pair.row().items()
    assert pair.template_id == template.id
    assert (pair.made.writer, pair.made.seed, pair.made.telling, pair.made.half) == ("narrator", 4, 2, "b")
    assert list(pair.definitions) == [name for _, name in read_code(template.code).variables]
    assert Pair.model_validate(pair.row()) == pair


@pytest.mark.parametrize("family", FAMILIES)
def test_each_constraint_has_one_span_and_rules_keep_the_codes_order(family):
    for template in generated(family, 30):
        pair, problem = narrate(template), read_code(template.code)
        first = len(ranges(problem))
        assert list(stated(pair)) == list(range(first, len(problem.constraints)))
        assert sorted(stated(pair, "range")) == list(range(first))
        assert all(a.end <= b.start for a, b in pairwise(pair.spans))
        assert_faithful(pair, limit=9)


def test_ranges_are_stated():
    for template in generated("abelian", 40):
        pair = narrate(template)
        texts = stated(pair, "range")
        for name, bound in ranges(read_code(template.code)).items():
            text = texts[bound.constraint].lower().replace("none", "zero")
            ends = sorted(map(integer, re.findall(r"\b(?:zero|five|nine)\b", text)))
            if isinstance(bound.high, int):
                assert ends == [bound.low, bound.high], text
            elif text.endswith("."):
                assert ends == [0] and f"less than {pair.definitions['MOD'].lower().split(' (')[0]}." in text
            else:
                assert pair.definitions[name].lower().startswith(text)
        assert re.search("[Rr]emainders? (are|is) never", pair.content)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_plain_story_is_tidy_and_uses_no_wordings_forms(family):
    for template in generated(family, 60):
        pair = narrate(template)
        assert not re.search(r'[{}\[\]|`"]|  | [,.;]|,[,.;:]|\n\n\n|(?<!no)\. [a-z]', pair.content)
        assert fault(Story(pair.content, pair.definitions), pair.solution) is None
        for text in stated(pair).values():
            assert not re.search("unless|only if|not (true|false|untrue|the case)", text)
            if re.search("cannot be|impossible|there is no|rule out|out of the question", text.lower()):
                assert not re.search(r"\bnot\b", text)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_story_cannot_depend_on_the_solution(family):
    (template,) = generated(family, 1)
    other = template.model_copy(update={"solution": dict.fromkeys(template.solution, 0)})
    for style in (Style(), Style(WORDINGS)):
        assert narrate(other, style).content == narrate(template, style).content


def test_the_literals_of_a_pair_come_in_either_order():
    (template,) = generated("sat", 1)
    first = re.search(r"solver.add.*?([A-C]\d)", template.code)[1]
    leads = Counter()
    for seed in range(200):
        pair = narrate(template, seed=seed)
        subjects = {name: " ".join(text.lower().split()[:2]) for name, text in pair.definitions.items()}
        places = {name: stated(pair)[0].lower().find(subject) for name, subject in subjects.items()}
        leads[places[first] == min(place for place in places.values() if place >= 0)] += 1
    assert 70 < leads[True] < 130


def test_settings_are_spread_evenly_and_tellings_take_them_in_turn():
    used = Counter(narrate(template).made.setting for template in generated("sat", 440, "2x3"))
    assert len(used) == len(built_in()) and max(used.values()) < 40
    (template,) = generated("sat", 1)
    assert len({narrate(template, telling=n).made.setting for n in range(len(built_in()))}) == len(built_in())


def test_the_halves_share_no_setting_and_no_sentence():
    seen = {}
    for half in "ab":
        styles = (Style(half=half), Style(WORDINGS[:-2], half=half))
        pairs = [narrate(t, style) for family in FAMILIES for t in generated(family, 20) for style in styles]
        seen[half] = {pair.made.setting for pair in pairs}
        seen[half] |= {
            sentence for pair in pairs for sentence in re.findall(r"[A-Z][^.\n]{25,}", pair.content)
        }
    assert not seen["a"] & seen["b"]


def test_the_bytes_do_not_depend_on_the_hash_seed():
    script = (
        "from concretize.api.generate import generate\n"
        "from concretize.puzzles.narrator import WORDINGS, Style, narrate\n"
        "for family in ('sat', 'int', 'abelian'):\n"
        "    for template in generate(family=family, n=5):\n"
        "        print(narrate(template).row(), narrate(template, Style(WORDINGS)).row())"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second and first.count(b"\n") == 15


def test_telling_a_pair_again_keeps_the_users_fields_and_drops_the_old_storys():
    (template,) = generated("sat", 1)
    scored = Difficulty(solver="m", passes=0, rollouts=4, hard=True, filtered=True, stopped_early=False)
    old = narrate(template).model_copy(update={"difficulty": scored})
    again = narrate(Template.model_validate(old.row() | {"source": "mine"}), seed=1)
    assert again.source == "mine" and again.difficulty is None and again.content != old.content


def test_unreadable_code_is_refused_with_its_line():
    template = Template(
        id="t", family="custom", size="1", code="import os\nos.system('x')", solution={"a": 1}
    )
    with pytest.raises(InputError, match=r"template t, line \d"):
        narrate(template)


def test_the_row_is_the_pairs_row():
    templates = [template for family in (*FAMILIES, "zebra") for template in generated(family, 2)]
    templates += [narrate(templates[0]), templates[0].model_copy(update={"set": "mine", "source": "me"})]
    for template, style in product(templates, (Style(), Style(("varied", "symbols"), half="a"))):
        assert json.dumps(narrate_row(template, style, seed=3)) == json.dumps(
            narrate(template, style, seed=3).row()
        )


@pytest.mark.parametrize("size", ["1x2", "2x3", "6x5"])
def test_the_fast_path_tells_what_the_general_one_does(size, monkeypatch):
    templates = [*generated("sat", 2, size), custom("Not(And(a, a))", "Not(And(a, b))", bools="a b", ints="")]
    cases = list(product(templates, (Style(), Style(half="b")), range(5)))
    fast = [narrate(template, style, seed=seed) for template, style, seed in cases]
    monkeypatch.setattr("concretize.puzzles.narrator.tell.plain_story", lambda context: None)
    assert fast == [narrate(template, style, seed=seed) for template, style, seed in cases]
