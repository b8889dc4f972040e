"""What the API takes and gives. The OpenAPI description is made from these."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from skillreview import limits
from skillreview.formats.text import as_text
from skillreview.models import State

Text = Annotated[str, Field(max_length=limits.REASON_CHARACTERS), AfterValidator(as_text)]
Count = Annotated[int, Field(ge=0, le=1_000)]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Page(BaseModel):
    limit: Annotated[int, Field(ge=1, le=500)] = 100
    offset: Annotated[int, Field(ge=0, le=10**9)] = 0


class SkillQuery(Page):
    q: Text = ""


class RoundQuery(Page):
    state: State | None = None
    skill: Text = ""


class NewRound(Request):
    skill: Text = Field(description="Its path, or its name if that is unique")
    base: Annotated[str, Field(pattern="^(?:[0-9a-f]{40}|[0-9a-f]{64})$")] = Field(
        description="The `commit` that you read the skill at. Later edits are merged in"
    )
    files: Annotated[
        dict[Text, str | None], Field(min_length=1, max_length=limits.SUBMITTED_FILES)
    ] = Field(description="The whole new text of each changed file, by its path. Null deletes it")
    problem: Annotated[Text, Field(min_length=1)]
    proposed_change: Text = ""
    dimension: int | Text = ""
    target_eval: Text = ""
    rollback_condition: Text = ""
    issue: Text = ""


class Votes(Request):
    better: Count
    worse: Count
    tie: Count = 0


class NewIssue(Request):
    skill: Text
    symptom: Text
    expected: Text = ""
    severity: Literal["critical", "high", "medium", "low"] = "medium"
    source: Text = ""


class NewUse(Request):
    task: Text
    skill: Text = Field("", description="Leave it out where no skill covered the task")
    outcome: Literal["success", "failure", ""] = ""
    context: Text = ""
    note: Text = ""
    version: Text = ""


class Failure(BaseModel):
    error: str


def answers(success: type[BaseModel]) -> dict[int, type[BaseModel]]:
    return {200: success} | dict.fromkeys((400, 401, 403, 404, 409, 422), Failure)


class SkillRow(BaseModel):
    path: str
    name: str
    description: str
    version: str | None
    scores: dict[str, int | None] = Field(description="By dimension. Null is not measured")
    total: float | None
    measured: int | None
    source: str = Field(description="`static`, or the model that scored it")


class Skills(BaseModel):
    count: int
    skills: list[SkillRow]


class WholeSkill(SkillRow):
    commit: str
    files: dict[str, str | None] = Field(
        description="Null for one that is not text, or does not fit in 2 MiB"
    )
    findings: list[dict[str, Any]]


class Round(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: str
    skill: str
    commit: str | None
    state: str
    dimensions: list[int | str]
    votes: dict[str, int] | None
    votes_source: dict[str, Any] | None
    advice: str | None
    blocked: bool
    subject: str


class Rounds(BaseModel):
    count: int
    rounds: list[Round]


class WholeRound(Round):
    problem: str
    decisions: list[dict[str, Any]] = Field(
        description="Each has its `verdict`, `reviewer` and `reason`"
    )


class Submission(BaseModel):
    id: int
    round: Round | None = Field(description="Null until a worker has made it. Ask again by `id`")


class Logged(BaseModel):
    id: str
