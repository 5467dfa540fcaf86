"""Says whether a candidate states the same constraints as a template. docs/verifying.md has the definition.

The paper runs both programs and compares simplified syntax. That is `strict` here, and still runs nothing.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from concretize.core.errors import InputError
from concretize.logic.matching.bijections import Renaming, proposals
from concretize.logic.matching.canonical import CanonicalForm, candidate_form, template_form
from concretize.logic.matching.compare import compare
from concretize.logic.matching.strict import compare_syntax
from concretize.logic.reader import Unreadable
from concretize.logic.reader.replies import read_final
from concretize.logic.reader.state import Constraint, Program
from concretize.logic.smt import Clock, Undecided
from concretize.logic.terms import substituted

Status = Literal["same", "different", "unreadable", "undecided"]
_CACHED_LENGTH = 5_000


@dataclass(frozen=True)
class Verdict:
    """Whether a candidate states a template's constraints.

    Attributes:
        status: `same`, `different`, `unreadable`, or `undecided` when a solver ran out of time.
        missing: The template's constraints that the candidate does not state, as the template writes them.
        extra: The candidate's constraints that the template does not state.
        reason: One line that explains any status but `same`.
        mapping: With `rename`, each of the template's names and the candidate's name for it.
        precision: The share of the candidate's groups of constraints that the template has.
        recall: The share of the template's groups that the candidate has. Ranges count only when wrong.
    """

    status: Status
    missing: tuple[str, ...] = ()
    extra: tuple[str, ...] = ()
    reason: str = ""
    mapping: Mapping[str, str] | None = None
    precision: float = 0.0
    recall: float = 0.0


_SAME = Verdict("same", precision=1.0, recall=1.0)


def _template(code: str) -> CanonicalForm:
    try:
        return template_form(read_final(code), Clock())
    except Unreadable as error:
        raise InputError(f"the template cannot be read: {error}; correct it") from None


_cached = lru_cache(maxsize=1024)(_template)


def read_template(code: str) -> CanonicalForm:
    """Raises `InputError` for an unreadable template, and `Undecided` for one too large to cut."""
    return _cached(code) if len(code) <= _CACHED_LENGTH else _template(code)


def _listed(names: list[str]) -> str:
    return ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")


def _reason(template: CanonicalForm, candidate: CanonicalForm, missing: int, extra: int) -> str:
    parts = [f"{missing} missing and {extra} extra constraint{'s' * (extra != 1)}"]
    ours, theirs = ({name: sort for sort, name in form.variables} for form in (template, candidate))
    if absent := sorted(ours.keys() - theirs.keys()):
        parts.append(f"nothing is said of {_listed(absent)}")
    if unknown := sorted(theirs.keys() - ours.keys()):
        parts.append(f"the template has no {_listed(unknown)}")
    if mistyped := sorted(name for name in ours if theirs.get(name, ours[name]) != ours[name]):
        parts.append(f"Bool and Int are swapped for {_listed(mistyped)}")
    return "; ".join(parts)


def _by_meaning(template: CanonicalForm, program: Program, clock: Clock) -> Verdict:
    candidate = candidate_form(program, template, clock)
    found = compare(template, candidate, clock)
    if found.is_none:
        return _SAME
    if not found.missing and not found.extra:
        raise Undecided(found.unsettled)
    missing, extra = template.lines(found.missing), candidate.lines(found.extra)
    return Verdict(
        "different",
        missing,
        extra,
        _reason(template, candidate, len(missing), len(extra)),
        precision=found.matched / max(found.in_candidate, 1),
        recall=found.matched / max(found.in_template, 1),
    )


def _by_syntax(template: CanonicalForm, program: Program, clock: Clock) -> Verdict:
    missing, extra, shared = compare_syntax(template.program, program, clock)
    if not missing and not extra:
        return _SAME
    return Verdict(
        "different",
        missing,
        extra,
        f"{len(missing)} missing and {len(extra)} extra, comparing simplified syntax",
        precision=shared / max(shared + len(extra), 1),
        recall=shared / max(shared + len(missing), 1),
    )


def _renamed(program: Program, renaming: Renaming) -> Program:
    """A variable that is not renamed, such as an auxiliary multiple, moves out of the way if it must."""
    taken = {name for _, name in renaming.values()}
    full = {v: (v[0], f"{v[1]}\0") for v in program.variables if v[1] in taken} | renaming
    stated = tuple(Constraint(substituted(term, full), size) for term, size, _ in program.stated)
    return Program(tuple(full.get(variable, variable) for variable in program.variables), stated)


def _up_to_names(
    template: CanonicalForm,
    program: Program,
    clock: Clock,
    check: Callable[[CanonicalForm, Program, Clock], Verdict],
) -> Verdict:
    by_name = check(template, program, clock)
    if by_name.status == "same":
        return replace(
            by_name, mapping={v[1]: v[1] for v in template.program.variables if v in template.variables}
        )
    for renaming in proposals(template, template_form(program, clock), clock):
        clock.left()
        if check(template, _renamed(program, renaming), clock).status == "same":
            names = {ours: theirs[1] for theirs, ours in renaming.items()}
            return replace(_SAME, mapping={v[1]: names[v] for v in template.program.variables if v in names})
    return replace(by_name, reason=f"no renaming makes them the same; name for name, {by_name.reason}")


def match(template_code: str, code_or_reply: str, *, rename: bool = False, strict: bool = False) -> Verdict:
    """The verdict on a candidate, whatever it holds. Only an unreadable template raises, an `InputError`."""
    check = _by_syntax if strict else _by_meaning
    try:
        template = read_template(template_code)
        if not isinstance(code_or_reply, str):
            raise Unreadable(f"the candidate is {type(code_or_reply).__name__}, not text")
        program, clock = read_final(code_or_reply), Clock()
        return _up_to_names(template, program, clock, check) if rename else check(template, program, clock)
    except Unreadable as error:
        return Verdict("unreadable", reason=str(error))
    except Undecided as error:
        return Verdict("undecided", reason=str(error))
    except RecursionError:
        return Verdict("unreadable", reason="the constraints are nested too deeply")
