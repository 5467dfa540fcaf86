"""The wording `varied`: sentences composed by a grammar, laid out in one of several registers."""

import re
from collections.abc import Callable, Iterator, Sequence, Set
from typing import NamedTuple

from concretize.puzzles.narrator.context import Context
from concretize.puzzles.narrator.english import capital, contracted, inflected
from concretize.puzzles.narrator.forms import Form, form_from, opposite_slot
from concretize.puzzles.narrator.grammar import SLOT, Grammar, Tone, fill, grammar
from concretize.puzzles.narrator.lexicon import COMPOSED, without_not
from concretize.puzzles.narrator.rules import Rule
from concretize.puzzles.narrator.segments import Passage, Segment, spaced
from concretize.puzzles.narrator.sentences import CONDITIONAL_KINDS, SentenceWriter, literal_in
from concretize.puzzles.narrator.story import StoryLayout, Told
from concretize.puzzles.narrator.streams import Streams
from concretize.puzzles.narrator.style import HALVES, Style


class Register(NamedTuple):
    """A kind of document, such as a policy. `marker` starts each line of rules; without one they form paragraphs."""

    name: str
    weight: int
    tone: Tone
    marker: str = ""


PROSE = Register("prose", 8, "neutral")
REGISTERS = (
    PROSE,
    Register("prose", 3, "past"),
    Register("policy", 3, "formal", "{number}. "),
    Register("email", 3, "casual"),
    Register("chat", 3, "casual", "{speaker}: "),
    Register("list", 3, "neutral", "- "),
)
_BY_WEIGHT = [register for register in REGISTERS for _ in range(register.weight)]

_CONDITIONAL = 0.08  # the share of rules that say "unless" or "only if"
_CONTRACTED = 0.6  # of rules in a casual register
_JOINED = 0.25  # of the rules that could share a sentence with the one before
_WITHOUT_NOT = 0.4  # of the negative clauses that could do without "not"
_BARE_CLUE = 0.5
_CLUE = form_from("<firm p>.", "clue", "plain")
_ONE_CLAUSE_RUN = re.compile(r"[^.?;:]+\.")
_ASKS = re.compile(r"<ask |<unknown> ")
_STARTS_WITH_IF = re.compile(r"if |when|where|assuming|supposing|in the event|every time|any time|should it")


def choose_grammar(style: Style, stream: Streams) -> tuple[Register, Grammar | None]:
    """Draws a story's register and grammar. Dialogue is a layout of its own, so its register is prose."""
    if "varied" not in style.wordings:
        return PROSE, None
    rng = stream("grammar")
    half, register = rng.choice(HALVES), rng.choice(_BY_WEIGHT)
    if "dialogue" in style.wordings:
        register = PROSE
    return register, grammar(style.half or half, register.tone)


class VariedWriter(SentenceWriter):
    """Writes each rule by drawing a frame of the grammar and filling in its parts.

    The choice of frame never depends on the facts' words, so `as_told` can repeat it without them.
    """

    def __init__(self, context: Context, branching: bool) -> None:
        super().__init__(context, branching)
        assert context.grammar
        self.grammar, self.parts = context.grammar, context.stream("parts")
        # Only the lexicon's facts are known to have opposites, and a double negation needs its "not".
        self.drops_not = context.setting.name == COMPOSED and "double-negation" not in self.wordings

    def choose(self, rule: Rule, usable: Set[str]) -> Form:
        deck = self.decks["forms"]
        if self.cast.grid and deck.rng.random() < _BARE_CLUE:
            return _CLUE
        conditional = deck.rng.random() < _CONDITIONAL or "conditionals" in self.decks
        kind = f"{rule.kind}.conditionals" if conditional and rule.kind in CONDITIONAL_KINDS else rule.kind
        return deck.draw(kind, self._fits(rule, usable if kind == rule.kind else None))

    def _fits(self, rule: Rule, usable: Set[str] | None) -> Callable[[Form], bool]:
        def negatives(form: Form) -> list[bool]:
            return [self.voice.negative(literal_in(slot, rule)) for slot in form.mentions if slot != "plan"]

        def fits(form: Form) -> bool:
            prefaced = self.prefaces_conditional or ("double-negation" in self.decks and not form.closed)
            if (usable and not usable >= form.slots) or (prefaced and re.search("[.?].", form.text)):
                return False
            if _ASKS.search(form.text) and negatives(form)[0]:
                return False
            if form.group == "contrasts":
                return negatives(form)[-1]
            return form.group != "denials" or not any(negatives(form))

        return fits

    def compose(self, form: Form, rule: Rule, slots: dict[str, str], doubled: str) -> tuple[str, str]:
        def fits(part: str) -> bool:
            """Whether the part suits its clause. A modal, a question or a negation in front needs a positive one."""
            found = SLOT.search(part)
            if not found or not (found[2] or "~" in part):
                return True
            slot, modal = found.groups()
            if self.voice.negative(literal_in(slot, rule)):
                return False
            if modal and (text := inflected(slots[slot], slots[opposite_slot(slot)], modal)):
                slots[f"{slot}:{modal}"] = text
            return not modal or f"{slot}:{modal}" in slots

        frame = re.sub(rf"<[\w-]+ {doubled}>", f"{{{doubled}}}", form.text) if doubled else form.text
        construction = self.grammar.expand(frame, self.parts, fits)
        for slot in form.mentions if self.drops_not and rule.kind in CONDITIONAL_KINDS else ():
            if (others := without_not(slots[slot])) and self.parts.random() < _WITHOUT_NOT:
                slots[slot] = self.parts.choice(others)
        if self.grammar.tone == "casual" and self.parts.random() < _CONTRACTED:
            slots = {slot: contracted(text) for slot, text in slots.items()}
        return fill(construction, slots), construction


class VariedLayout(StoryLayout):
    """Lays rules out in a register, and joins some of them two to a sentence."""

    def __init__(self, context: Context, register: Register) -> None:
        super().__init__(context)
        assert context.grammar
        self.grammar, self.register, self.rng = context.grammar, register, context.stream("register")
        if register.marker and register.name != "chat":
            self.linked = 0.0

    def body(
        self, told: Sequence[Told], entries: Sequence[tuple[Passage, list[Passage]]]
    ) -> Iterator[Passage]:
        entries = self._joined({rule.constraint: rule.text for rule in told}, entries)
        if self.register.name == "prose" or not entries:
            yield from super().body(told, entries)
            return
        who, second = self.rng.sample(self.setting.cast, 2)
        heading = capital(self.grammar.say(self.register.name, self.rng, who=who, second=second))
        yield [Segment(f"{self.setting.lead} {heading}")]
        yield from self._lines(entries) if self.register.marker else self._paragraphs(entries)
        if (end := f"{self.register.name}-end") in self.grammar.parts:
            yield [Segment(self.grammar.say(end, self.rng, who=who))]

    def _joined(
        self, texts: dict[int, str], entries: Sequence[tuple[Passage, list[Passage]]]
    ) -> list[tuple[Passage, list[Passage]]]:
        """Joins some short rules to the next in one sentence. Each keeps a span of its own."""

        def short(passage: Passage) -> str:
            last = passage[-1]
            text = texts[last.constraint or 0] if last.kind == "rule" else ""
            return text if _ONE_CLAUSE_RUN.fullmatch(text) else ""

        joined: list[tuple[Passage, list[Passage]]] = []
        first = ""
        for passage, asides in entries:
            second = short(passage)
            if first and second and self.rng.random() < _JOINED:
                *head, last = joined.pop()[0]
                both_ifs = _STARTS_WITH_IF.match(first) and _STARTS_WITH_IF.match(second)
                joint = Segment(self.grammar.say("and" if both_ifs else "semicolon", self.rng))
                passage = [
                    *head,
                    last.reworded(last.text[:-1]),
                    joint,
                    passage[-1].reworded(second),
                ]
                second = ""
            joined.append((passage, asides))
            first = "" if asides else second
        return joined

    def _paragraphs(self, entries: Sequence[tuple[Passage, list[Passage]]]) -> Iterator[Passage]:
        for start in range(0, len(entries), 3):
            yield spaced(passage for rule, after in entries[start : start + 3] for passage in (rule, *after))

    def _lines(self, entries: Sequence[tuple[Passage, list[Passage]]]) -> Iterator[Passage]:
        """One rule a line. Asides are no part of the document, so they break it into blocks."""
        lines: list[Passage] = []
        for number, (rule, after) in enumerate(entries, start=1):
            marker = self.register.marker.format(number=number, speaker=self.rng.choice(self.setting.cast))
            lines.append([Segment(marker), *rule])
            if after or number == len(entries):
                yield from (spaced(lines, "\n"), spaced(after))
                lines = []
