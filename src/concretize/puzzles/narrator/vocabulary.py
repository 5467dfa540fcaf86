"""A user's own phrases for variables and values, read from a TOML or JSON file, and a starter file to edit."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from itertools import chain, count
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from concretize.core.errors import InputError
from concretize.core.files import read_json, read_toml
from concretize.core.validation import validated
from concretize.logic.printer import identifier
from concretize.logic.problem import Problem
from concretize.puzzles.narrator.cast import Cast, FactWords, Noun
from concretize.puzzles.narrator.english import negated
from concretize.puzzles.narrator.literals import Untellable
from concretize.puzzles.narrator.settings import CHOICE, Setting, Text, either

_SPEAKERS = ("Morgan", "Robin", "Casey", "Jordan", "Taylor", "Avery", "Quinn", "Rowan")
_COMPOUND = re.compile(r"\b(and|or|but|if|unless|when|whenever|while)\b|[;:]\s|,\s")
# First words whose capital only starts a sentence.
_NO_NAME = re.compile(
    r"^(The|There|This|It|We|Our|They|Their|You|Your|An?(?= [a-z])(?! (is|has|does|holds)\b)) "
)
_SCENE = {
    "opening": "Some details have to be worked out, and there are rules about them.",
    "lead": "All of the rules hold.",
    "closing": "What are the details?",
}


class _Sides(BaseModel):
    """A fact whose opposite has other words."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    true: Text
    false: Text


def _as_list(entry: object) -> object:
    return entry if isinstance(entry, list) else [entry]


_Phrases = Annotated[tuple[Text | _Sides, ...], BeforeValidator(_as_list), Field(min_length=1, max_length=2)]


class VocabularyFile(BaseModel):
    """docs/narrator.md describes the fields."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    variables: dict[str, _Phrases] = Field(min_length=1)
    values: dict[str, Text] = {}
    opening: Text | None = None
    lead: Text | None = None
    closing: Text | None = None
    plan: Text = "arrangement"
    cast: Annotated[tuple[Text, ...], Field(min_length=2)] | None = None

    def setting(self) -> Setting:
        """The scene. Unless the file names them, the speakers are people whom no phrase mentions."""
        words = set(re.findall(r"\w+", str(self.variables) + str(self.values)))
        speakers = [name for name in _SPEAKERS if name not in words][:3]
        scene: dict[str, Any] = {field: getattr(self, field) or text for field, text in _SCENE.items()}
        cast = self.cast or (*speakers, "the chair", "the secretary")[:3]
        return Setting.model_construct(name="vocabulary", half="a", cast=cast, plan=self.plan, **scene)

    def without_opposite(self, booleans: Collection[str]) -> list[str]:
        """The phrases of these variables that a story has to quote in order to negate them."""
        phrases = (phrases[0] for name, phrases in self.variables.items() if name in booleans)
        texts = (text for text in phrases if isinstance(text, str) and not CHOICE.search(text))
        return [text for text in texts if not negated(_inside_a_sentence(text))]

    def cast_for(self, problem: Problem, original_names: Mapping[str, str], negated: bool) -> Cast:
        """`original_names` leads from a neutral name back to the one that the file uses."""

        def key(name: str) -> str:
            return (
                original_names[name] if original_names.get(name) in {*self.variables, *self.values} else name
            )

        if missing := [
            original_names.get(n, n) for _, n in problem.variables if key(n) not in self.variables
        ]:
            named = ", ".join(missing[:8]) + (f" and {len(missing) - 8} more" if len(missing) > 8 else "")
            raise Untellable(
                f"the vocabulary has no phrase for {named}; add a line for each under [variables]"
            )
        facts, nouns = {}, {}
        for sort, name in problem.variables:
            phrases = self.variables[key(name)]
            if sort == "bool":
                facts[name] = _claims(key(name), phrases)
            else:
                nouns[name] = _nouns(key(name), phrases, "choice" if sort == "enum" else "named")
        values = {
            value: self.values.get(key(value), original_names.get(value, value))
            for enum in problem.enumerations
            for value in enum.values
        }
        _require_distinct({key(name): [w for c in facts[name] for w in (c.yes, c.no)] for name in facts})
        _require_distinct({key(name): [noun.noun for noun in nouns[name]] for name in nouns})
        for enum in problem.enumerations:
            _require_distinct({key(value): [values[value]] for value in enum.values})
        return Cast(facts, nouns, negated, values)


def _require_distinct(phrases: Mapping[str, Iterable[str]]) -> None:
    owners: dict[str, str] = {}
    for name, texts in phrases.items():
        for text in texts:
            if (other := owners.setdefault(text.casefold(), name)) != name:
                raise Untellable(f"the vocabulary has {text!r} for both {other} and {name}; reword one")


def _inside_a_sentence(text: str) -> str:
    return _NO_NAME.sub(lambda word: word[0].lower(), text).removesuffix(".")


def _claims(name: str, phrases: tuple[str | _Sides, ...]) -> tuple[FactWords, ...]:
    """A fact is quoted where its own connectives would mix with a rule's, and where it has no other paraphrase."""
    claims = [_claim(name, phrase) for phrase in phrases]
    plain = [
        _quoted_claim(claim.yes) if _COMPOUND.search(f"{claim.yes} {claim.no}") else claim for claim in claims
    ]
    return (*plain, _quoted_claim(claims[0].yes))[:2]


def _quoted_claim(text: str) -> FactWords:
    return FactWords(f"the statement '{text}' is true", f"the statement '{text}' is not true")


def _claim(name: str, phrase: str | _Sides) -> FactWords:
    if isinstance(phrase, _Sides):
        yes, no = _inside_a_sentence(phrase.true), _inside_a_sentence(phrase.false)
    elif CHOICE.search(phrase):
        yes, no = (_inside_a_sentence(" ".join(either(phrase, side).split())) for side in (0, 1))
    else:
        yes = _inside_a_sentence(phrase)
        no = negated(yes) or f"the statement '{yes}' is false"
    if yes == no or "|" in yes + no:
        raise Untellable(
            f'the vocabulary\'s phrase for {name} needs two readings, as in "Ana [works|does not work] on Monday"'
        )
    return FactWords(yes, no)


def _nouns(name: str, phrases: tuple[str | _Sides, ...], kind: str) -> tuple[Noun, ...]:
    nouns = [
        _inside_a_sentence(text) for text in phrases if isinstance(text, str) and not CHOICE.search(text)
    ]
    if len(nouns) < len(phrases):
        raise Untellable(f'{name} is no Boolean, so the vocabulary must give it a noun, such as "Ana\'s age"')
    return tuple(Noun(kind, noun) for noun in (*nouns, f"the entry for {nouns[0]}")[:2])


def read_vocabulary(path: Path) -> VocabularyFile:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from None
    return _read(path.absolute(), (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=16)
def _read(path: Path, _version: tuple[int, int]) -> VocabularyFile:
    data = read_json(path) if path.suffix.lower() == ".json" else read_toml(path)
    if not isinstance(data, dict):
        raise InputError(f"{path}: is not a JSON object; give a phrase under each variable's name")
    if not isinstance(data.get("variables"), dict):
        # A file of nothing but phrases needs no heading.
        phrases = {name: data.pop(name) for name in list(data) if name not in VocabularyFile.model_fields}
        data["variables"] = phrases
    # A phrase may stand under a name as the user's file spells it, such as "scikit-learn".
    phrases = data["variables"]
    data["variables"] = {identifier(name): phrase for name, phrase in phrases.items()} | phrases
    return validated(VocabularyFile, data, str(path))


def starter(problems: Iterable[Problem]) -> str:
    """A vocabulary file that works as it is, with a phrase made from each name."""
    variables: dict[str, str] = {}
    values: dict[str, str] = {}
    for problem in problems:
        for sort, name in problem.variables:
            words = _words(name)
            kind = _words(problem.enums[name].name).lower() if sort == "enum" else "value"
            if sort == "bool":
                phrase = f"{words} [holds|does not hold]"
            elif kind in words.lower().split():
                phrase = f"the {words}"
            else:
                phrase = f"the {kind if len(kind) > 2 else 'value'} of {words}"
            _add(variables, name, phrase)
        for enum in problem.enumerations:
            for value in enum.values:
                _add(values, value, _words(value))
    lines = [
        "# Reword the phrases, and pass this file to --vocabulary.",
        '# A Boolean is a clause with its two readings: "Ana [works|does not work] on Monday".',
        '# Any other variable is a noun: "Ana\'s age". A list of two phrases gives a paraphrase for `aliases`.',
        "",
        *(f"# {field} = {_quoted(text)}" for field, text in _SCENE.items()),
    ]
    for table, phrases in (("variables", variables), ("values", values)):
        if phrases:
            lines += [
                "",
                f"[{table}]",
                *(f"{_key(name)} = {_quoted(text)}" for name, text in phrases.items()),
            ]
    return "\n".join(lines) + "\n"


def _add(phrases: dict[str, str], name: str, phrase: str) -> None:
    """Names such as `x` and `X` give the same words, which a reader could not tell apart."""
    if name in phrases:
        return
    taken = {text.casefold() for text in phrases.values()}
    others = (phrase.replace(_words(name), f"{_words(name)} no. {number}", 1) for number in count(2))
    phrases[name] = next(text for text in chain([phrase], others) if text.casefold() not in taken)


def _words(name: str) -> str:
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_\[\]|]", " ", name).split()) or name


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _quoted(name)
