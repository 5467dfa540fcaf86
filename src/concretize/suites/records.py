"""What a benchmark's run folder holds."""

from pydantic import BaseModel

from concretize.core.records import Answered, Record
from concretize.suites.items import Variant

KIND = "suite"
QUESTIONS = "questions.jsonl"


class Question(Record):
    """A question as it was asked, without the method's instruction. `item` is a digest of all the rest."""

    id: str
    item: str
    domain: str
    shots: int
    source: str
    variant: Variant | None = None
    trigger: str | None = None
    question: str


class SuiteResult(Answered):
    """One graded reply. `lenient` is the lenient reader's verdict, and `published` is the result file's."""

    item: str
    answer: str | None = None
    lenient: bool | None = None
    published: bool | None = None


class SuiteDetails(BaseModel):
    """A manifest's `details`. `paper` has the problems, and `shots` the setting, of a comparable cell."""

    suite: str
    title: str
    shots: int
    paper: dict[str, int]
    replies: str | None = None
