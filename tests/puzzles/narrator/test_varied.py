"""The wording `varied`: its grammar against truth tables and blind readings, and its stories."""

import re
from collections import Counter
from functools import cache
from itertools import islice, pairwise, product

import pytest
from support.meanings import MEANINGS
from support.stories import custom, generated, stated

from concretize.logic.reader import read_code
from concretize.logic.terms import evaluate
from concretize.puzzles.guards import fault
from concretize.puzzles.narrator import WORDINGS, Style, narrate
from concretize.puzzles.narrator.english import inflected, third_person
from concretize.puzzles.narrator.forms import forms
from concretize.puzzles.narrator.grammar import OPTIONS, PART, TONES, grammar
from concretize.puzzles.narrator.lexicon import lexicon, without_not
from concretize.puzzles.parse_story import Story

KINDS = (*MEANINGS, "linear", "modular", "count", "score", "distinct")
VARIED = Style(("varied",))


def frames(source, kinds=KINDS):
    return [form for kind, group in source.items() if kind.split(".")[0] in kinds for form in group]


def constructions(text, parts):
    """Every expansion, lazily. Modals and tones aside, this is what the grammar can write."""
    if found := OPTIONS.search(text):
        options = found[1].split("|")
    elif found := PART.search(text):
        options = [re.sub(r"\bx\b", found[2] or "x", option) for option in parts[found[1]]]
    else:
        yield text
        return
    for option in dict.fromkeys(options):
        yield from constructions(text[: found.start()] + option + text[found.end() :], parts)


@cache
def texts(half):
    """The frames of rules and links, and every part that they can reach, in any tone."""
    found = set()
    for source in (grammar(half, tone) for tone in TONES):
        waiting = ["<and>", "<semicolon>", *(form.text for form in frames(source.forms, (*KINDS, "link")))]
        seen = set()
        while waiting:
            if (text := waiting.pop()) not in seen:
                seen.add(text)
                waiting += [option for name, _ in PART.findall(text) for option in source.parts[name]]
        found |= seen
    return found


def phrases(text):
    """The runs of words between slots, parts and punctuation, with each choice of words made."""
    bare = re.sub(r"<[^>]*>|\{[^}]*\}", ";", text)
    return {run.strip() for one in constructions(bare, {}) for run in re.split(r"[,.;:?()]", one.lower())} - {
        ""
    }


@pytest.mark.parametrize("half", "ab")
@pytest.mark.parametrize("kind", KINDS)
def test_a_pair_has_thousands_of_constructions_and_every_other_kind_hundreds(half, kind):
    source, wanted = grammar(half, "neutral"), 2000 if kind == "pair" else 200
    each = (islice(constructions(form.text, source.parts), wanted) for form in frames(source.forms, [kind]))
    assert len({text for texts in each for text in texts}) >= wanted


def test_half_a_uses_no_phrase_that_is_particular_to_half_b():
    plain_a = " ; ".join(form.text for group in forms("a").values() for form in group).lower()
    of_b = [*texts("b"), *(form.text for form in frames(forms("b"), (*KINDS, "link", "clause", "preface")))]
    particular = {run for text in of_b for run in phrases(text) if not re.search(rf"\b{run}\b", plain_a)}
    assert {
        "in the event that",
        "assuming",
        "that means",
        "out of the question",
        "in that case",
    } <= particular
    of_a = " ; ".join({run for text in texts("a") for run in phrases(text)})
    pairs = [narrate(template, Style(("varied",), half="a")) for template in generated("sat", 60)]
    of_a += " ; ".join(text.lower() for pair in pairs for text in stated(pair).values())
    # Both halves need these words of English, and a witness such as "the archive" is no connective.
    common = {"must be", "the case", "each of", "makes", "out of", "then either"}
    common |= set(grammar("b", "neutral").parts["witness"])
    assert {run for run in particular - common if re.search(rf"\b{run}\b", of_a)} == set()


IF = r"(?:\[?if\b|<if>|\[<if>|<where-ever>|<should>|<suppose>|<maybe>|<ask>|<unknown>|\[when\||\[were it)"
DENIES = r"<never>|<banned>|<clash>|no plan|rule out|discard|most|never both|nobody can|no having|cannot all be true"
# What the English of a frame says of its clauses, in the order of the text. The first cue that fits decides.
CUES = {
    2: [
        (r"<never>.*(unless|without)", lambda a, b: b or not a),
        (r"^unless.*discard", lambda a, b: a or not b),
        (r"unless", lambda a, b: a or b),
        (
            r"and only|converse holds|\[exactly.*when|both true or|stand or fall|same answer",
            lambda a, b: a == b,
        ),
        (r"\] one of <two>.*, or\]|just one, of|exactly one of the two|but not both", lambda a, b: a != b),
        (r"^only|sufficient", lambda a, b: a or not b),
        (r"@ only", lambda a, b: b or not a),
        (r"cannot both be \[false", lambda a, b: a or b),
        (rf"{DENIES}|\[is false", lambda a, b: not (a and b)),
        (r"<or-both>|<at-least-one>|<one-or-other>|if not both", lambda a, b: a or b),
        (r"@ (if|<whenever>|\[if\|whenever\]) @", lambda a, b: a or not b),
        (rf"^{IF}|(<where>|in which) @|enough to|would be to|implies|one could", lambda a, b: b or not a),
    ],
    3: [
        (r"<if-not>", lambda a, b, c: b if a else c),
        (r"^unless", lambda a, b, c: a or b or c),
        (r"^only|<whenever> both", lambda a, b, c: a or not (b and c)),
        (r"cannot all be \[false|^@, or|^<at-least-one>|^one or more", lambda a, b, c: a or b or c),
        (DENIES, lambda a, b, c: not (a and b and c)),
        (r"@ or @|<at-least-one>", lambda a, b, c: b or c or not a),
        (r"@ and (also that )?@", lambda a, b, c: c or not (a and b)),
    ],
    4: [
        (r"unless", lambda a, b, c, d: (b or not a) and (c or d)),
        (r"^only|^@ (if|<whenever>)", lambda a, b, c, d: (a or not b) and (c or not d)),
        (rf"^{IF}|^@ only", lambda a, b, c, d: (b or not a) and (d or not c)),
    ],
}


@pytest.mark.parametrize("half", "ab")
def test_the_english_of_every_frame_has_the_truth_table_of_its_kind(half):
    for form in {form for tone in TONES for form in frames(grammar(half, tone).forms, MEANINGS)}:
        slots = [slot for slot in form.mentions if slot != "plan"]
        text = re.sub(r"<(should|ask) \w+>", r"<\1> @", form.text.replace("{plan}", "plan"))
        text = re.sub(r"\{\w+\}|<\w+ \w+>", "@", text)
        cues = CUES.get(len(slots), [("", lambda a: a)])
        reading = next(reading for cue, reading in cues if re.search(cue, text))
        for row in product((False, True), repeat=3):
            values = dict(zip("pqr", row, strict=True))
            said = reading(*(values[slot[-1]] != slot.startswith("not_") for slot in slots))
            assert said == MEANINGS[form.table](**values), form.text


def pattern(text, parts):
    """A regular expression for the text's constructions, in which a clause is @0 or @1."""

    def piece(found):
        if found[0][0] == "[":
            return f"(?:{'|'.join(pattern(option, parts) for option in found[0][1:-1].split('|'))})"
        if found[0][0] == "<":
            options = dict.fromkeys(
                "@[01]" if "not_x" in one else pattern(one, parts) for one in parts[PART.match(found[0])[1]]
            )
            return f"(?:{'|'.join(options)})"
        if found[0][0] == "{":
            return "arrangement" if found[0] == "{plan}" else "@[01]"
        return re.escape(found[0])

    return re.sub(r"\[[^\]]*\]|<[^>]*>|\{[^}]*\}|[^[<{]+", piece, text.lower())


@cache
def readers(half):
    sources = [grammar(half, tone) for tone in TONES]
    parts = {name: {one for source in sources for one in source.parts[name]} for name in sources[0].parts}
    found = {form.text: form for source in sources for form in frames(source.forms, MEANINGS)}
    return [(re.compile(pattern(text, parts)), form) for text, form in found.items()]


FACTS = {
    "p": ("the gate [is|is not] locked", r"(?:is |should )?the gate ([a-z' ]*?)locked"),
    "q": ("the dogs [bark|do not bark]", r"(?:do |should )?the dogs ([a-z' ]*?)bark"),
    "r": ("Ana [carries|does not carry] a map", r"(?:does |should )?ana ([a-z' ]*?)carr(?:y|ies) a map"),
}
NEGATING = (
    r"(?:it is (?:false|not true|ruled out|not the case|untrue|impossible)|there is no (?:way|chance)) "
    r"that @([01])(?=[.;:]|, then )"
)


def readings(text, values, half):
    """The truth value of the sentence under every frame that it can be read as."""
    text = text.lower()
    for name, (_, clause) in FACTS.items():
        sense = {True: f"@{not values[name]:d}", False: f"@{values[name]:d}"}
        text = re.sub(clause, lambda found, sense=sense: sense[bool(re.search("not|n't", found[1]))], text)
    text = re.sub(r"it is not (?:false|untrue) that (?=@)", "", text)
    text = re.sub(NEGATING, lambda found: f"@{1 - int(found[1])}", text)
    text = re.sub(
        "this is not false: |it would be wrong to deny this: |the following is not untrue: ", "", text
    )
    text = text.removeprefix("it is a mistake to call the following false: ")
    for reader, form in readers(half):
        if reader.fullmatch(text):
            slots = [slot for slot in form.mentions if slot != "plan"]
            said = zip(slots, re.findall("@([01])", text), strict=True)
            truths = {(slot[-1], (digit == "1") != slot.startswith("not_")) for slot, digit in said}
            if len(dict(truths)) == len(truths):
                yield MEANINGS[form.table](**{"q": None, "r": None, **dict(truths)})


@pytest.mark.parametrize("half", "ab")
@pytest.mark.parametrize("more", [(), ("conditionals",), ("double-negation",)])
def test_every_composition_has_its_constraints_truth_table(half, more, tmp_path):
    (tmp_path / "words.toml").write_text("\n".join(f'{name} = "{fact}"' for name, (fact, _) in FACTS.items()))
    shapes = ["{}", *["Not(And({}, {}))"] * 4, "Or({}, {}, {})", "If({}, {}, {})", "{} == {}"]
    signed = list(product(*((name, f"Not({name})") for name in FACTS)))
    template = custom(*(shape.format(*signs) for shape in shapes for signs in signed), bools="p q r", ints="")
    terms = read_code(template.code).constraints
    style = Style(("varied", *more), half=half, vocabulary=tmp_path / "words.toml")
    for seed in range(2 if more else 5):
        for index, text in stated(narrate(template, style, seed=seed)).items():
            for row in product((False, True), repeat=3):
                values = dict(zip(FACTS, row, strict=True))
                found = set(readings(text.removesuffix(".") + ".", values, half))
                assert found == {evaluate(terms[index], values)}, text


def test_the_lexicon_has_thousands_of_words_and_the_halves_share_none():
    def words(half):
        source = lexicon(half)
        nouns = [word for one in source.classes.values() for word in (*one.one, *one.many)]
        return {*nouns, *source.words["names"], *source.words["surnames"]}

    a, b = words("a"), words("b")
    assert min(len(a), len(b)) > 1000 and a & b == set()
    assert not (a | b) & {form.text for form in forms(None)["player"]}


def test_a_predicate_and_its_paraphrase_are_simple_clauses():
    for nouns in lexicon("a").classes.values():
        for first, second in (predicate.split(" = ") for predicate in nouns.does):
            assert first != second and not re.search(
                r"\b(and|or|if|not|no|only|never)\b", f"{first} {second}"
            )
            assert re.findall(r"\{\w+\}", first) == re.findall(r"\{\w+\}", second)


@pytest.mark.parametrize(
    ("yes", "no", "modal", "expected"),
    [
        ("the dogs bark", "the dogs do not bark", "has to", "the dogs have to bark"),
        ("Ana has a map", "Ana does not have a map", "cannot", "Ana cannot have a map"),
        ("the pipes are new", "the pipes are not new", "is sure to", "the pipes are sure to be new"),
        ("Bo goes home", "Bo does not go home", "?", "does Bo go home"),
        ("the gate is shut", "the gate is not shut", "^should not", "should the gate not be shut"),
        ("the gate is open", "the gate is shut", "must", None),
        ("x is exactly two", "x is not two", "must", None),
    ],
)
def test_a_modal_goes_into_the_verb(yes, no, modal, expected):
    assert inflected(yes, no, modal) == expected


@pytest.mark.parametrize(
    ("clause", "expected"),
    [
        ("the hall is locked", []),
        ("the halls were not locked", ["the halls were unlocked"]),
        ("the weir does not have a plaque", ["the weir has no plaque"]),
        ("the roses were not sprayed", ["the roses were never sprayed"]),
        ("Ada did not sing", ["Ada failed to sing", "Ada never sang"]),
        (
            "Ada did not carry an umbrella",
            ["Ada failed to carry an umbrella", "Ada never carried an umbrella"],
        ),
        ("the pumps do not overheat", []),
    ],
)
def test_a_fact_is_also_negated_without_not(clause, expected):
    assert without_not(clause) == expected


def test_verbs_are_conjugated():
    verbs = ["carry it", "play", "fix it", "go", "have it", "miss", "catch"]
    assert list(map(third_person, verbs)) == [
        "carries it",
        "plays",
        "fixes it",
        "goes",
        "has it",
        "misses",
        "catches",
    ]


@cache
def stories():
    return [narrate(template, VARIED) for template in generated("sat", 150)]


def test_stories_vary_in_construction_facts_and_register():
    spans = [span for pair in stories() for span in pair.spans if span.kind == "rule"]
    assert len({span.form for span in spans}) > 0.6 * len(spans)
    facts = [text for pair in stories() for text in pair.definitions.values()]
    assert len(set(facts)) > 0.97 * len(facts)
    marks = {
        "policy": r"\n1\. ",
        "email": "\nFrom: ",
        "list": "\n- ",
        "chat": r"\n[\w. ]+: .*\n[\w. ]+: .*\n\n[^H]",
    }
    found = Counter(
        name for pair in stories() for name, mark in marks.items() if re.search(mark, pair.content)
    )
    assert found.keys() == marks.keys() and min(found.values()) > 8
    rules = [text for pair in stories() for text in stated(pair).values()]
    assert sum(not text.endswith(".") for text in rules) > 30, "two rules in one sentence"
    assert sum(bool(re.search(r"[a-z][.?] [A-Z]", text)) for text in rules) > 30, "a rule over two sentences"


def test_only_varied_records_forms():
    (template,) = generated("sat", 1)
    assert all(span.form is None for span in narrate(template, Style(WORDINGS)).spans)
    assert all((span.kind == "rule") == bool(span.form) for span in narrate(template, VARIED).spans)


@pytest.mark.parametrize("wording", ["varied", *WORDINGS])
def test_it_combines_with_each_wording_in_tidy_stories_with_exact_spans(wording):
    for family, size in (("sat", None), ("int", None), ("abelian", None), ("sat3", "3x3"), ("zebra", "3x3")):
        for template in generated(family, 3, size):
            plain, pair = narrate(template, VARIED), narrate(template, Style(("varied", wording)))
            assert wording == "varied" or pair.content != plain.content
            assert wording == "negated-definitions" or pair.definitions == plain.definitions
            told = sorted(span.constraint for span in pair.spans if span.constraint is not None)
            assert told == list(range(len(read_code(template.code).constraints)))
            assert all(a.end <= b.start for a, b in pairwise(pair.spans))
            prose = re.sub("`.*?`", "code", pair.content)
            assert not re.search(
                r"[{}\[\]|<>~]|  | [,.;]|,[,.;:]|\n\n\n|[.?] [a-z]| at at | a [aeio]", prose
            ), prose
            assert fault(Story(pair.content, pair.definitions), pair.solution, allow_symbols=True) is None


def test_a_named_setting_keeps_its_facts():
    (template,) = generated("sat", 1)
    plain, varied = (narrate(template, Style(wordings, setting="zoo")) for wordings in ((), ("varied",)))
    assert varied.definitions == plain.definitions and varied.content != plain.content


def test_hundreds_of_facts_are_all_different():
    names = [f"v{n}" for n in range(200)]
    for seed in range(4):
        pair = narrate(custom("Or(v1, v2)", bools=" ".join(names), ints=""), VARIED, seed=seed)
        assert len(set(pair.definitions.values())) == 200
