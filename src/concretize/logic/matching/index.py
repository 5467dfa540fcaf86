"""Finds one template among many under other names, to keep training and test sets apart."""

from typing import Generic, TypeVar

from concretize.logic.matching.bijections import colouring
from concretize.logic.matching.canonical import form_of
from concretize.logic.matching.matcher import match, read_template
from concretize.logic.problem import Problem
from concretize.logic.work import WorkLimit

Label = TypeVar("Label")


def shape(problem: Problem) -> str:
    """A key that renaming, reordering and respelling leave alone. Different templates seldom share one."""
    return colouring(form_of(problem), WorkLimit()).shape


class Index(Generic[Label]):
    """Templates by their shape. A find is confirmed by `match`, so it is never a false one."""

    def __init__(self) -> None:
        self._buckets: dict[str, list[tuple[str, Label]]] = {}

    def add(self, code: str, label: Label) -> None:
        self._buckets.setdefault(self._shape(code), []).append((code, label))

    def find(self, code: str) -> Label | None:
        """The label of the first template added that is this one under some renaming."""
        bucket = self._buckets.get(self._shape(code), ())
        return next(
            (label for known, label in bucket if match(known, code, rename=True).status == "same"), None
        )

    @staticmethod
    def _shape(code: str) -> str:
        return colouring(read_template(code), WorkLimit()).shape
