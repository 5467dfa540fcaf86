"""Puts a study to a model, in the words that people get on the page, and reads its ratings."""

import re
from collections.abc import Iterator

from concretize.analysis.studies.records import FIELDS, Answer, Kind, Puzzle, Sheet, Study, StudyQuestion
from concretize.core.reasoning_tags import finished_text
from concretize.core.seeds import digest
from concretize.models.address import without_place
from concretize.models.caller import Caller
from concretize.models.calls import NoReply
from concretize.models.concurrency import in_order
from concretize.models.settings import Model
from concretize.puzzles.parse_story import definition_lines
from concretize.puzzles.prompts import user

TASKS: dict[Kind, str] = {
    "harder": (
        "The language model {solver} usually failed the three example puzzles. Puzzles A and B tell one "
        "and the same logic problem in different words. The model usually solved one of them and usually "
        "failed the other. You need not solve anything."
    ),
    "audit": (
        "The story was written to state the rules in the code, and the answer is their one solution. "
        "Rate the story and its definitions."
    ),
}
ASKS = {
    "harder": "Which puzzle did the model usually fail?",
    "grammar": "Is the text free of serious mistakes of grammar?",
    "clarity": "Can each rule, and the task, be read in one way only?",
    "cues": "Is the text free of surface patterns that give the answer away without reasoning?",
    "overall": "Is the puzzle fit to test whether a model can follow this logic as a story?",
}
_LABELS = {"harder": "harder(?: puzzle)?|final answer|answer", "cues": "(?:spurious )?cues"}
# In "Answer: A reader would ..." the A is an article, and in "harder: a) ..." it opens a list.
_NO_ARTICLE = r"(?!(?<=\bA)(?: (?!(?:is|was|because|since)\b)[a-z\d]|(?-i:(?<=a))\) ))"
_MARKUP = re.compile(r"\\(?:text\w*|math\w+|boxed)\b|\\[ ,;]|</?answer>|[*_`\"'${}]")
_ORNAMENT = r"[^\w/]{0,12}"
# After "is", in the next cell of a table, after a dash, or under a heading.
_LINK = r" {0,6}(?:[|\u2013\u2014]|- |\r?\n| is\b)"


def task(study: Study) -> str:
    """The solver is named without its server's address, since the text goes to other people."""
    return TASKS[study.kind].replace("{solver}", without_place(study.solver or ""))


def _told(title: str, puzzle: Puzzle) -> str:
    return f"## {title}\n\n{puzzle.content}\n\nDefinitions:\n{definition_lines(puzzle.definitions)}"


def prompt(study: Study, question: StudyQuestion, swapped: bool) -> str:
    shown = [study.puzzles[place] for place in question.shown][:: -1 if swapped else 1]
    parts = [
        _told(f"Example {i}", study.puzzles[place]) for i, place in enumerate(question.examples, start=1)
    ]
    if study.kind == "harder":
        parts += [_told("Puzzle A", shown[0]), _told("Puzzle B", shown[1])]
    else:
        answer = "\n".join(f"{name}: {value}" for name, value in shown[0].solution.items())
        parts += [_told("Story", shown[0]), f"## Code\n\n{shown[0].code.rstrip()}", f"## Answer\n\n{answer}"]
    fields = FIELDS[study.kind]
    asks = "\n".join(f"- {name.title()}. {ASKS[name]}" for name in fields)
    form = "\n".join(f"{name.title()}: <{' or '.join(choices)}>" for name, choices in fields.items())
    return "\n\n".join(
        [task(study), *parts, f"## To decide\n\n{asks}", f"End your reply in this form:\n{form}"]
    )


def read_ratings(kind: Kind, reply: str, finish_reason: str | None) -> dict[str, str]:
    """The last rating under each label. Thinking, a reply that was cut off and an echoed form give none."""
    text = finished_text(reply, finish_reason) or ""
    if kind == "harder":
        text = re.sub(r"\\boxed\{|<answer>", " Harder: ", text)
    text = _MARKUP.sub("", text)
    if kind == "harder" and re.fullmatch(rf"(?i){_ORNAMENT}(puzzle )?[AB]\W{{0,12}}", text):
        text = f"Harder: {text}"
    ratings = {}
    for name, choices in FIELDS[kind].items():
        label = rf"(?i)\b(?:{_LABELS.get(name, name)})"
        value = rf"{_ORNAMENT}(?:puzzle )?({'|'.join(choices)}|not valid)(?![^\W_])(?!\s?/| or ){_NO_ARTICLE}"
        # The form that was asked for comes first. Any other counts only when nothing follows the rating.
        found = re.findall(rf"{label} {{0,6}}[:\uff1a]{value}", text) or re.findall(
            rf"{label}{_LINK}{value}(?= ?[.|\r\n]|\W*\Z)", text
        )
        spelt = {choice.casefold(): choice for choice in choices} | {"not valid": "invalid"}
        if found and (rating := spelt[found[-1].casefold()]) in choices:
            ratings[name] = rating
    return ratings


def _calls(study: Study) -> Iterator[tuple[StudyQuestion, bool]]:
    for question in study.questions:
        yield question, False
        if study.kind == "harder":
            yield question, True


def rater_name(model: Model) -> str:
    """The model's name, with the settings that make it another rater."""
    temperature = f"temperature {model.temperature:g}" if model.temperature else None
    system = f"system prompt {digest(model.system)[:6]}" if model.system else None
    variant = ", ".join(filter(None, [model.revision, model.reasoning_effort, temperature, system]))
    return f"{model.key} [{variant}]" if variant else model.key


async def answer_sheet(study: Study, model: Model, group: str, caller: Caller) -> Sheet:
    """The model's answers. A call that failed or was not made leaves none, and the caller counts it."""

    async def ask(call: tuple[StudyQuestion, bool]) -> Answer | None:
        question, swapped = call
        try:
            reply = await caller.ask(model, f"study-{study.kind}", user(prompt(study, question, swapped)))
        except NoReply:
            return None
        ratings = read_ratings(study.kind, reply.text, reply.finish_reason)
        return Answer(question=question.id, ratings=ratings, swapped=swapped)

    calls = list(_calls(study))
    caller.expect(len(calls))
    answers = [answer async for answer in in_order(calls, ask, caller.limits.concurrency) if answer]
    return Sheet(
        study=study.id,
        rater=rater_name(model),
        group=group,
        model_labelled=True,
        both_orders=study.kind == "harder",
        unreadable=sum(len(answer.ratings) < len(FIELDS[study.kind]) for answer in answers),
        answers=answers,
    )
