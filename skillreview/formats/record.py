"""A round's record, at .skillreview/rounds/<id>.json. docs/formats.md describes each key."""

import json
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, StringConstraints, ValidationError

from skillreview.formats import json_text, layout
from skillreview.formats.log_cells import Risk
from skillreview.formats.text import NOT_UTF8, printable
from skillreview.messages import Unreadable, say

FORMAT = 1
FOLDER = f"{layout.OWN_FOLDER}/rounds"

Verdict = Literal["keep", "revert"]
Result = Literal["pass", "fail", "error", "pending"]
Change = Literal[
    "broken",
    "unconfirmed",
    "unanswered",
    "fixed",
    "flaky",
    "failing",
    "error",
    "not-run",
    "passing",
]
Hash = Annotated[str, StringConstraints(pattern=r"^(?:[0-9a-f]{40}|[0-9a-f]{64})$")]
Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]


class _Part(BaseModel):
    # Keys from a later release survive a rewrite by this one.
    model_config = ConfigDict(extra="allow")


class Digests(_Part):
    content: str
    yardstick: str

    @property
    def key(self) -> str:
        return f"{self.content}:{self.yardstick}"


class Transition(_Part):
    before: Digests
    after: Digests


class Votes(_Part):
    better: int
    worse: int
    tie: int
    source: str  # "imported" or "sample"
    mode: str = ""
    file: str = ""
    line: int | None = None


class Quote(_Part):
    text: Text
    file: Text
    side: Literal["old", "new"]
    line: int


class PanelVote(_Part):
    judge: int
    model: Text
    new_is: Literal["A", "B"]
    choice: Literal["better", "worse", "tie"]  # of the new version
    margin: Text
    explanation: Text
    quotes: list[Quote] = []
    contradicted_rule: Quote | None = None
    invented_quotes: int = 0
    usage: dict[str, int] | None = None


class Panel(_Part):
    key: str  # of the two texts and the rule
    rule: Literal["paired", "darwin"]
    votes: list[PanelVote]


class Scores(_Part):
    source: str
    rubric: str
    before: dict[int, int | None] | None
    after: dict[int, int | None] | None


class CaseResult(_Part):
    id: Text
    type: str
    risk: Risk | None  # as stated
    before: Result | None  # None for a new case
    after: Result
    change: Change
    runner: Text = ""
    is_own: bool = False  # by the round's own case or checker, and not the base's
    is_same_output: bool = False  # so it tests the checker, and says nothing of the edit
    waits_for_scripts: bool = False


class Evals(_Part):
    cases: list[CaseResult]  # worst first
    counts: dict[Change, int] = {}  # of all, since a record lists only the first
    fixed_target: Text = ""


class Acknowledgement(_Part):
    rule: str
    text: Text


class Measure(_Part):
    """What an objective goal's command gave."""

    command: list[Text]
    before: float
    after: float | None  # None where it gave no number
    at_least: float | None = None
    at_most: float | None = None
    decides: bool = True  # so no judge is called


class Comment(_Part):
    author: Text
    text: Text
    at: AwareDatetime


class Decision(_Part):
    id: str
    verdict: Verdict
    reviewer: Text
    decided_at: AwareDatetime
    reason: Text = ""
    version: str | None = None
    advice: str | None = None
    votes: Votes | None = None
    panel: Panel | None = None
    scores: Scores | None = None
    evals: Evals | None = None
    measure: Measure | None = None
    acknowledged: list[Acknowledgement] = []
    issues: list[Text] = []  # the ids of those that it is linked to
    comments: list[Comment] = []
    lesson: Text = ""  # what a keep added to LEARNINGS.md
    undoing: Transition | None = None  # what a revert did to the skill


class Record(_Part):
    format: int = FORMAT
    id: Annotated[str, StringConstraints(pattern=r"^r[0-9a-z]{4,31}$")]
    skill: Text
    skill_before: Text
    origin: Literal["commit", "branch", "submit"]
    source: Text
    subject: Text
    author: Text
    created_at: AwareDatetime
    problem: Text = ""
    hypothesis: dict[str, Text] = {}
    dimensions: list[int | str] = []
    commit: Hash
    base: Hash
    covers: dict[Hash, str] = {}
    edit: str
    digests: Transition | None = None
    decisions: list[Decision] = []


def path_of(id: str) -> str:
    return f"{FOLDER}/{id}.json"


def read(text: str) -> Record:
    data = json_text.read_object(text)
    format = data.get("format")
    if isinstance(format, int) and format > FORMAT:
        raise Unreadable(say("A newer skillreview wrote this record. Upgrade to read it."))
    # JSON can escape half of a surrogate pair, which neither a file nor a database can hold.
    if "\\u" in text and printable(plain := json.dumps(data, ensure_ascii=False)) != plain:
        raise Unreadable(NOT_UTF8)
    try:
        return Record.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        raise Unreadable(
            say("It is not a round's record. %(key)s: %(cause)s.", key=key, cause=fault["msg"])
        ) from None


def write(record: Record) -> str:
    return json.dumps(record.model_dump(mode="json"), indent=2, ensure_ascii=False) + "\n"
