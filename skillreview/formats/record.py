"""A round's record, at .skillreview/rounds/<id>.json. docs/formats.md describes each key."""

import json
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, StringConstraints, ValidationError

from skillreview.formats import layout, meta
from skillreview.messages import Unreadable, say

FORMAT = 1
FOLDER = f"{layout.OWN_FOLDER}/rounds"

Verdict = Literal["keep", "revert"]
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
    data = meta.read_object(text)
    format = data.get("format")
    if isinstance(format, int) and format > FORMAT:
        raise Unreadable(say("A newer skillreview wrote this record. Upgrade to read it."))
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
