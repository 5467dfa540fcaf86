"""Says whether a candidate states the same constraints as a template. docs/verifying.md has the definition.

The paper runs both programs and compares simplified syntax. That is `strict` here, and still runs nothing.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from html import escape
from typing import Literal

from concretize.core.errors import InputError
from concretize.logic.matching.bijections import Renaming, proposals, value_renamings
from concretize.logic.matching.canonical import CanonicalForm, candidate_form, template_form, with_integers
from concretize.logic.matching.compare import compare
from concretize.logic.matching.normal_form import joined, normal
from concretize.logic.matching.strict import compare_syntax
from concretize.logic.problem import Enumeration
from concretize.logic.reader import Unreadable
from concretize.logic.reader.replies import read_final
from concretize.logic.reader.state import Constraint, Program
from concretize.logic.terms import substituted
from concretize.logic.work import Undecided, WorkLimit

Status = Literal["same", "different", "unreadable", "undecided"]
_CACHED_LENGTH = 5_000


@dataclass(frozen=True)
class Verdict:
    """Whether a candidate states a template's constraints.

    Attributes:
        status: `same`, `different`, `unreadable`, or `undecided` when the limit on work was reached.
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

    def _repr_html_(self) -> str:
        """How Jupyter shows a verdict: its status and reason, then what is missing and extra."""
        lists = {"Missing": "\n".join(self.missing), "Extra": "\n".join(self.extra)}
        blocks = "".join(f"<b>{name}</b><pre>{escape(lines)}</pre>" for name, lines in lists.items() if lines)
        status = f'<b style="color: {"#17794a" if self.status == "same" else "#c0362c"}">{self.status}</b>'
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{status} {escape(self.reason)}</p>{blocks}</div>'
        )


_SAME = Verdict("same", precision=1.0, recall=1.0)


def _template(code: str) -> CanonicalForm:
    try:
        return template_form(read_final(code), WorkLimit())
    except Unreadable as error:
        raise InputError(f"the template cannot be read: {error}; correct it") from None


_cached = lru_cache(maxsize=1024)(_template)


def read_template(code: str) -> CanonicalForm:
    """A template's canonical form.

    Raises `InputError` for an unreadable template, and `Undecided` for one too large to cut.
    """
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
    shared = sorted(ours.keys() & theirs.keys())
    values = [{n: set(e.values) for n, e in form.program.enums.items()} for form in (template, candidate)]
    if other_values := [name for name in shared if values[0].get(name) != values[1].get(name)]:
        parts.append(f"the template has other values for {_listed(other_values)}")
    if mistyped := [name for name in shared if ours[name] != theirs[name] and name not in other_values]:
        parts.append(f"Bool and Int are swapped for {_listed(mistyped)}")
    return "; ".join(parts)


def _by_meaning(template: CanonicalForm, program: Program, work: WorkLimit) -> Verdict:
    candidate = candidate_form(program, template, work)
    found = compare(template, candidate, work)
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


def _by_syntax(template: CanonicalForm, program: Program, work: WorkLimit) -> Verdict:
    missing, extra, shared = compare_syntax(template.program, program, work)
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


def _renamed(program: Program, renaming: Renaming, values: Renaming) -> Program:
    """The program under other names.

    A variable that is not renamed, such as an auxiliary multiple, moves out of the way if it must.
    """
    names = {theirs[1]: ours[1] for theirs, ours in renaming.items()}
    names = {name: f"{name}\0" for name in names.values()} | names
    full = {(sort, name): (sort, names.get(name, name)) for sort, name in program.variables} | values
    stated = tuple(Constraint(substituted(term, full), size) for term, size, _ in program.stated)
    enums = {
        names.get(name, name): Enumeration(enum.name, tuple(values.get(v, v)[1] for v in enum.terms()))
        for name, enum in program.enums.items()
    }
    return Program(tuple(full[variable] for variable in program.variables), stated, enums)


def _up_to_names(
    template: CanonicalForm,
    program: Program,
    work: WorkLimit,
    check: Callable[[CanonicalForm, Program, WorkLimit], Verdict],
) -> Verdict:
    by_name = check(template, program, work)
    if by_name.status == "same":
        return replace(
            by_name, mapping={v[1]: v[1] for v in template.program.variables if v in template.variables}
        )
    cost = 30 * sum(stated.size for stated in program.stated)
    for renaming in proposals(template, template_form(program, work), work):
        work.spend(cost)
        for values in value_renamings(template.program, program, renaming):
            work.spend(cost)
            if check(template, _renamed(program, renaming, values), work).status == "same":
                names = {ours: theirs[1] for theirs, ours in renaming.items()}
                mapping = {v[1]: names[v] for v in template.program.variables if v in names}
                return replace(_SAME, mapping=mapping)
    return replace(by_name, reason=f"no renaming makes them the same; name for name, {by_name.reason}")


def _are_written_alike(template_code: str, code_or_reply: str) -> bool:
    """Whether the constraints have the same normal forms. This needs no pieces, so it works at any size."""
    try:
        programs = [with_integers(read_final(code)) for code in (template_code, code_or_reply)]
    except Unreadable:
        return False
    wholes = [joined("and", [normal(stated.term) for stated in program.stated]) for program in programs]
    return wholes[0] == wholes[1]


def match(template_code: str, code_or_reply: str, *, rename: bool = False, strict: bool = False) -> Verdict:
    """The verdict on a candidate, whatever it holds. Only an unreadable template raises, an `InputError`."""
    check = _by_syntax if strict else _by_meaning
    try:
        template = read_template(template_code)
        if not isinstance(code_or_reply, str):
            raise Unreadable(f"the candidate is {type(code_or_reply).__name__}, not text")
        program, work = read_final(code_or_reply), WorkLimit()
        return _up_to_names(template, program, work, check) if rename else check(template, program, work)
    except Unreadable as error:
        return Verdict("unreadable", reason=str(error))
    except Undecided as error:
        if (
            not (rename or strict)
            and isinstance(code_or_reply, str)
            and _are_written_alike(template_code, code_or_reply)
        ):
            return _SAME
        return Verdict("undecided", reason=str(error))
    except RecursionError:
        return Verdict("unreadable", reason="the constraints are nested too deeply")
