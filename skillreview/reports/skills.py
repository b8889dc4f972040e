"""The library, and one skill's standing."""

from posixpath import normpath
from typing import NamedTuple

from django.db.models import Count, F, Q, QuerySet

from skillreview.formats.log_cells import is_dry_run
from skillreview.library import team_rubric
from skillreview.library.snapshot import Revision, Snapshot
from skillreview.messages import verbatim
from skillreview.method.checks import resources
from skillreview.method.gate import DryRuns
from skillreview.method.quotes import line_of
from skillreview.method.rubric import CLUSTER, NAMES
from skillreview.method.static import Assessment, Finding
from skillreview.models import ModelScore, Origin, Repository, Round, Skill, State
from skillreview.vcs.objects import Objects

EXCERPT_CHARACTERS = 240


class Standing(NamedTuple):
    dimension: int
    weight: int
    baseline: int | None
    static: int | None
    score: int | None
    gap: float | None
    findings: list[tuple[Finding, str]]  # each with the line that it is about

    @property
    def is_in_cluster(self) -> bool:
        return self.dimension in CLUSTER


def library(repository: Repository, search: str = "", only: str = "") -> QuerySet[Skill]:
    """Weakest first. A skill that could not be scored is not the weakest, and comes last."""
    skills = repository.skills.filter(is_present=True, is_excluded=False)
    for word in search.split()[:8]:
        skills = skills.filter(
            Q(name__icontains=word) | Q(path__icontains=word) | Q(description__icontains=word)
        )
    if only == "tied":
        skills = skills.filter(runtime_ties__gt=0)
    elif only == "failing":
        skills = skills.filter(failures__gt=0, failures_digest=F("digest"))
    elif only == "waiting":
        skills = skills.filter(id__in=repository.rounds.filter(state=State.REVIEW).values("skill"))
    return skills.order_by(F("share").asc(nulls_last=True), "path")


def waiting_by_skill(skills: list[Skill]) -> dict[int, int]:
    waiting = Round.objects.filter(skill__in=skills, state=State.REVIEW)
    return dict(waiting.values_list("skill").annotate(count=Count("*")))


def baseline(objects: Objects, skill: Skill) -> Snapshot | None:
    """The pinned version, or else the skill before its first round. With no round, it has none."""
    commit, folder = skill.pinned_commit, skill.pinned_folder
    if not commit or not objects.has_commit(commit):
        rounds = skill.rounds.filter(origin=Origin.COMMIT, is_current=True).in_order()
        commit, folder = rounds.values_list("base", "folder_before").first() or ("", "")
    return Revision(objects, commit).skill(folder) if commit else None


def standings(
    current: Snapshot, static: Assessment, model: Assessment | None, before: Assessment | None
) -> list[Standing]:
    """Ranked by weighted gap, the unmeasured last. A model's score replaces the static one."""
    rubric, now = team_rubric.current(), model or static
    gaps = {gap.dimension: gap.gap for gap in rubric.gaps(now.scores)}
    located = with_excerpts(current, [*(model.findings if model else ()), *static.findings])
    return [
        Standing(
            dimension,
            rubric.weights[dimension],
            before.scores[dimension] if before else None,
            static.scores[dimension],
            now.scores[dimension],
            gaps.get(dimension),
            [pair for pair in located if pair[0].dimension == dimension],
        )
        for dimension in [*gaps, *(d for d in NAMES if d not in gaps)]
    ]


def with_excerpts(skill: Snapshot, findings: list[Finding]) -> list[tuple[Finding, str]]:
    files = {name: skill.read(name).decode().split("\n") for name in {f.file for f in findings}}
    lines = (files[f.file][f.line - 1] if f.line else "" for f in findings)
    return [
        (f, line.strip("\ufeff \t\r")[:EXCERPT_CHARACTERS])
        for f, line in zip(findings, lines, strict=True)
    ]


def dry_runs(skill: Skill) -> DryRuns:
    modes = dict(skill.log_rows.order_by().values_list("mode").annotate(count=Count("*")))
    return DryRuns(
        sum(count for mode, count in modes.items() if is_dry_run(mode)), sum(modes.values())
    )


def by_model(skill: Snapshot, score: ModelScore) -> Assessment | None:
    """A model's scores, with its remarks as findings. The runtime check stays static."""
    static = skill.assessment()
    if static is None or skill.file_name is None:
        return None
    text = skill.raw_text or ""
    findings = [
        Finding(
            "model",
            int(dimension),
            skill.file_name,
            line_of(mark["quote"], text),
            10 - mark["score"],
            verbatim(mark["explanation"]),
            verbatim(mark["fix"]),
        )
        for dimension, mark in score.marks.items()
        if mark["score"] < 10
    ]
    return static._replace(scores=score.scores, findings=findings + static.runtime_ties)


def missing_outside(tip: Revision, skill: Snapshot) -> list[str]:
    """What it points to elsewhere, and the repository does not have."""
    named = resources.outside(skill.raw_text or "")[: resources.MOST_LISTED]
    return [path for path in named if not tip.entry(normpath(f"{skill.folder}/{path}"))]
