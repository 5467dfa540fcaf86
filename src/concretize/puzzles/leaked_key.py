"""Finds an answer key in a story or in its definitions. A wrong key counts too, since it misleads a solver."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain, groupby, islice, takewhile

from concretize.puzzles.parse_answer.tokens import TRUTH
from concretize.puzzles.parse_story import Story, label_pattern

_WORDS = [word for word in TRUTH if len(word) > 1 or not word.isascii()]
_TICKS = "✓✔✅✗✘❌"
_TRUTH = rf"(?:{'|'.join(map(re.escape, _WORDS))}|[{_TICKS}])(?!\w)"
_NUMBER = r"-?\d+|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"

_WHICH = "(?:(?:the|unique|intended|correct|final|right|expected|true|hidden|secret|full|official) ){0,3}"
_TO_WHAT = r"(?: (?:to|of|for) (?:the|this) \w{1,12})?"
_SOLUTION = label_pattern(
    f"{_WHICH}solution{_TO_WHAT}|answer key|ground truth|spoilers?"
    "|lösung|solución|solução|soluzione|решение|解答|正解",
    in_a_line=False,
)
_ANSWER = label_pattern(
    f"{_WHICH}(?:answers?|solution|assignment){_TO_WHAT}(?: is| are)?"
    "|ans|key|réponse(?: finale)?|antwort|respuesta(?: final)?|resposta|risposta|ответ|答案|答え|정답"
)
_QUESTION = label_pattern(r"question(?: \d+)?|q\d*|frage|pregunta|pergunta|domanda|вопрос")
# What may follow `Answer:` in a sound story: a blank to fill in, or how to answer.
_REQUEST = r"(?:please|give|state|list|write|say|provide|determine|decide|find|work out|for each|your)\b"
_INSTRUCTION = re.compile(rf"[\W_]*$|\W*{_REQUEST}", re.I)
_ASKS = re.compile(rf"\?|(?:^|[.!] ){_REQUEST}", re.I | re.M)
# Labels that also begin ordinary sentences, as in "She asked why. The answer: nobody knew."
_ORDINARY = re.compile(r"[\W\d]*(?:the answer|the solution|key)\W*", re.I)
_RULE = re.compile(r"\b(?:if|unless|when|whenever|or|never|both)\b|\?", re.I)
_VARIABLES_IN_A_RULE = 3
# Words that pick out variables without naming them.
_PICKS = ("all", "none", "first", "second", "third", "last")
# A story with more labels than this is refused unread.
_LABELS_READ = 20

# Words that may stand between a definition and its value, as in "..., which is in fact false".
_LINK = (
    r"(?:(?:and|but|which|this|that|it|its|it's|the|here|so|actual(?:ly)?|really|in fact|correct|value|answer|hint"
    r"|(?:in (?:the|this) )?(?:solution|puzzle|story|case)|is|was|equals|set to|exactly|spoiler"
    r"|(?:turns out|happens|must|will|should)(?: to)?(?: be)?"
    r"|ce qui est|c'est|was|das|ist|que|es|valeur|wert|valor)\b[ :=,]{0,3}){0,6}"
)
_LEGEND = re.compile(rf"(?<!\w){_TRUTH} ?(?:/|\w{{1,4}} |, ?)? ?{_TRUTH}", re.I)
# A truth value that only says what a variable means, as in "True if the gate is shut, otherwise false".
_CONVENTION = re.compile(
    rf"{_TRUTH} ?(?:=|(?:(?:exactly|only) )?(?:iff?|when|means|otherwise|si|wenn|se|если)\b)|otherwise,? {_TRUTH}",
    re.I,
)
_TRUTH_VALUE = re.compile(rf"(?<!\w)(?:(?i:{_TRUTH})|[TF](?!\w))")
_ITEM = rf"(?:(?i:{_TRUTH})|[TFYN01](?!\w))"
_LIST_OF_VALUES = re.compile(
    rf"(?<!\w)(?:{_ITEM}[ ,;/]{{1,3}}(?:and )?){{3,}}+{_ITEM}?|\b(?:[TF]{{4,}}|[YN]{{4,}})\b"
)
# A truth value that is no part of a sentence: it stands alone, or a sign parts it from its subject.
_TAGGED = re.compile(
    rf"(?:^|[:=>|(\[]| - )\W{{0,4}}{_TRUTH}\W{{0,4}}$|^\W{{0,4}}(?:{_TRUTH}\W{{0,2}}[:=|)\]]|[{_TICKS}])",
    re.I,
)
# Where a definition can carry a mark: its last clause or bracket, and the signs at either end.
_MARKS = (
    re.compile(r"(?:[,;:(\[#/*\u2013\u2014]|\. | - | and | but )[^,;:(\[#/\u2013\u2014]{0,80}$"),
    re.compile(r"[\W\d]{1,6}$"),
    re.compile(r"^(?:[(\[][^)\]]{0,40}|[\W\d]+)"),
)
_BOUND = r"(?:min|max|minimum|maximum|least|most|limit|bound|range|from|to|or)"


def _value(names: Iterable[str]) -> str:
    return rf"[*\"'`]{{0,2}}(?:{'|'.join([_TRUTH, _NUMBER, *map(re.escape, names)])})[*\"'`]{{0,2}}"


def states_its_value(definition: str, values: Iterable[str] = ()) -> bool:
    """Whether a value is tagged on: before the definition, in brackets, or after its last punctuation.

    `values` are the names of enumerations' values. A legend, such as `1 = True, 0 = False`, names both truth
    values, and a range has two ends.
    """
    text = _LEGEND.sub("", unicodedata.normalize("NFKC", definition))
    if all(re.search(rf"(?<!\w)(?:{words})(?!\w)", text, re.I) for words in ("true", "false")):
        return False
    value = _value(values)
    tag = rf"[ =*]{{0,3}}{_LINK}{value}"
    if re.search(
        rf"^[(\[]?{_TRUTH} ?[:(\[\])\u2013\u2014]|[(\[{{<]{tag}(?: in the solution)?[.!]? ?[)\]}}>]",
        text,
        re.I,
    ):
        return True
    outside = re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", text).rstrip(" .!")
    last = re.search(rf"(?:[,;:=|\u2192\u2013\u2014]|[.?] |[-=]>| - |(?=[{_TICKS}])){tag}$", outside, re.I)
    before = outside[: last.start()] if last else ""
    return bool(last) and not re.search(rf"(?<!\w)(?:{value}|{_BOUND}) ?$", before, re.I)


def _truth_values(text: str) -> set[bool]:
    return {TRUTH.get(word.casefold(), word in _TICKS[:3]) for word in _TRUTH_VALUE.findall(text)}


def _marked_by_value(mark: re.Pattern[str], meanings: list[tuple[bool, str]]) -> bool:
    """Whether the true variables all carry one mark, or none, and the false ones another."""
    marks = [(value, found[0] if (found := mark.search(text)) else "") for value, text in meanings]
    kinds = set(marks)
    in_step = len(kinds) == len(dict(kinds)) == len({text for _, text in kinds}) == 2
    return in_step and len(marks) > 3 and sum(bool(text) for _, text in marks) > 1


def definitions_hold_a_key(definitions: Mapping[str, str], solution: Mapping[str, object]) -> bool:
    """Whether the definitions together tell the true variables from the false ones, however they put it.

    They do if half of them name one truth value and both values occur, or if the true variables' definitions are
    marked in one way and the false ones' in another.
    """
    named = (_truth_values(_CONVENTION.sub("", _LEGEND.sub("", text))) for text in definitions.values())
    counts = Counter(value for values in named if len(values) == 1 for value in values)
    if len(counts) == 2 and counts.total() >= max(3, len(definitions) / 2):
        return True
    meanings = [(one, definitions[name].rstrip(" .")) for name, one in solution.items() if type(one) is bool]
    return any(_marked_by_value(mark, meanings) for mark in _MARKS)


def _lists_truth_values(text: str, variables: int) -> bool:
    """Whether there is a run of values for most of the variables, such as "true, false, true, true"."""
    for run in _LIST_OF_VALUES.findall(text):
        items = list(run) if run.isalpha() else re.findall(r"[^ ,;/]+", run.replace("and ", ""))
        # A short run of zeros and ones is more likely arithmetic.
        enough = variables if run[0].isdigit() else variables / 2
        if len(items) >= max(4, enough) and len({item.casefold() for item in items}) > 1:
            return True
    return False


def _gives_a_value_each(text: str, variables: int, key: list[bool]) -> bool:
    """Whether clauses in a row each hold one truth value, and are either bare entries or just the right `key`.

    Sentences that give other values may be rules about what is true.
    """
    if len(key) > 3 and "".join(f"{value:d}" for value in key) in re.findall(r"\w+", text):
        return True
    text = re.sub(r"\[([ xX])\]", lambda box: "✗" if box[1] == " " else "✓", text)
    clauses = [part.strip() for part in re.split(r"[,;.\n]", text) if re.search(rf"[^\W\d]|[{_TICKS}]", part)]
    for _, group in groupby(clauses, lambda clause: len(_truth_values(clause)) == 1):
        run = list(group)
        values = [value for clause in run for value in _truth_values(clause)]
        if len(values) == len(run) > 3 and len(set(values)) == 2:
            entries = sum(bool(_TAGGED.search(clause)) for clause in run)
            if values == key or entries >= max(4, variables * 2 / 3):
                return True
    return False


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\u3040-\u9fff]|\w{3,}", text.casefold())) - {"the", "whether", "that", "number"}


def _valued_variables(story: Story, values: Iterable[str]) -> set[str]:
    """The variables whose definition the story repeats with a value after it, as in "The lamp is on: yes."."""
    value = _value(values)
    goes_on = rf" ?(?:{value}|(?:or|if|unless|when|but|only) )"
    entry = rf"[:=|(\[\u2192\u2013\u2014?-]>?[ *]{{0,3}}{value}(?= ?[.;)\]|\n\u3002]|,(?!{goes_on})|$)"
    meanings = {name: _words(meaning) for name, meaning in story.definitions.items()}
    text, valued = unicodedata.normalize("NFKC", story.content), set()
    for found in re.finditer(entry, text, re.I):
        subject = _words(re.split(r"[.;\n\u3002]", text[max(0, found.start() - 200) : found.start()])[-1])
        shares = {
            name: len(own & subject) / len(own)
            for name, own in meanings.items()
            if own and name not in valued
        }
        if shares and shares[best := max(shares, key=shares.__getitem__)] >= 0.5:
            valued.add(best)
    return valued


def _variables_in(text: str, story: Story) -> int:
    """How many variables the text speaks of, by a word that only their definition has."""
    meanings, words = list(map(_words, story.definitions.values())), _words(text)
    uses = Counter(word for own in meanings for word in own)
    return sum(any(uses[word] == 1 for word in own & words) for own in meanings)


def _heads_a_key(label: str, rest: str, story: Story, values: Iterable[str]) -> bool:
    """Whether a label such as `Answer:` heads a key, given the `rest` of the story.

    It does as a heading, and after the puzzle's question. Within the story it does if the statements that follow
    it, up to the next rule, give values or speak of variables.
    """
    asked_later = _ASKS.search(rest)
    if not rest.partition("\n")[0].strip() or not (asked_later or _ORDINARY.fullmatch(label)):
        return True

    def is_statement(sentence: str) -> bool:
        return not _RULE.search(sentence) or _variables_in(sentence, story) > _VARIABLES_IN_A_RULE

    sentences = re.split(r"(?<=[.!?]) |\n", rest.partition("\n\n")[0] if asked_later else rest)
    said = " ".join((takewhile if asked_later else filter)(is_statement, sentences))
    given = re.findall(rf"(?<!\w){_value([*values, *_PICKS])}(?!\w)", said.replace("no one", ""), re.I)
    return max(len(given), _variables_in(said, story)) > bool(asked_later)


def _sorts_variables(story: Story) -> bool:
    """Whether lines under `True:` and `False:`, or one answer of an interview, speak of too many for a rule."""
    lines = re.findall(rf"^\W{{0,4}}{_TRUTH}\W{{0,2}}:(.*)", story.content, re.I | re.M)
    answers = (story.content[found.end() :].partition("\n")[0] for found in _ANSWER.finditer(story.content))
    texts = [
        " ".join(lines),
        *(text for text in islice(answers, _LABELS_READ) if not _INSTRUCTION.match(text)),
    ]
    return any(_variables_in(text, story) > _VARIABLES_IN_A_RULE and not _RULE.search(text) for text in texts)


def holds_a_key(story: Story, solution: Mapping[str, object]) -> bool:
    """Whether the story has a section headed as its answer, or lists values for many of its variables."""
    # A label may also be a tag, stand in brackets, or end in a dash.
    text = re.sub(r"<(\w+)>|</\w+>|<!--|\((?=\w+:)", lambda found: f"\n{found[1] or ''}\n", story.content)
    text = re.sub(" (?:[=\u2013\u2014\u2192-]|[-=]>) ", ": ", text)
    # In an interview, answers follow questions all through the story.
    interview = len(_QUESTION.findall(text)) > 1
    answers = (found for found in _ANSWER.finditer(text) if not _INSTRUCTION.match(text, found.end()))
    labels = chain(_SOLUTION.finditer(text), () if interview else answers)
    count, names = len(story.definitions), [one for one in solution.values() if isinstance(one, str)]
    return (
        any(
            index == _LABELS_READ or _heads_a_key(found[0], text[found.end() :], story, names)
            for index, found in enumerate(labels)
        )
        or _sorts_variables(story)
        or _lists_truth_values(story.content, count)
        or _gives_a_value_each(
            story.content, count, [one for one in solution.values() if isinstance(one, bool)]
        )
        or len(_valued_variables(story, names)) >= max(2, count / 3)
    )
