"""Where a round in the editor starts from, and what it would be if it were submitted now."""

from collections.abc import Mapping
from typing import NamedTuple

from django.utils.translation import gettext

from skillreview.decisions import editing
from skillreview.decisions.draft import Draft
from skillreview.decisions.editing import EditedFile
from skillreview.decisions.notes import evident_reason, summary
from skillreview.decisions.proposal import replace_files
from skillreview.formats import layout, log_cells
from skillreview.formats.issues import FINISHED
from skillreview.library import crossings, team_rubric
from skillreview.library.exam import Exam
from skillreview.library.forecast import newly_failing, rule_marks
from skillreview.library.snapshot import Snapshot
from skillreview.messages import render, say
from skillreview.method.gate import Concern
from skillreview.method.marks import Mark
from skillreview.method.rubric import NAMES
from skillreview.method.static import Finding
from skillreview.models import Issue, ModelScore, Origin, Round, Skill, State
from skillreview.reports import changes, review, skills
from skillreview.reports.changes import FileDiff

ATTEMPTS_SHOWN = 5

_TITLES = {
    1: say("Put the frontmatter right"),
    2: say("Make the steps clearer"),
    3: say("Say what to do when a step fails"),
    4: say("Say where to stop and ask"),
    5: say("Make the instructions specific"),
    6: say("Put the references to files right"),
    7: say("Tighten the structure"),
    8: say("Get better results on the cases"),
    9: say("Say what not to do"),
}


class Start(NamedTuple):
    hypothesis: dict[str, str]
    files: dict[str, EditedFile] = {}
    file: str = ""  # the one to open


class Outlook(NamedTuple):
    diffs: list[FileDiff]
    conflicts: dict[str, str]
    red_lines: list[Concern]
    gain: float | None
    new_findings: list[Finding]
    resolved: list[Finding]
    open_findings: list[Finding]  # of the hypothesis's dimension
    target: list[Mark]
    broken: list[tuple[str, Mark]]  # by case


def from_issue(issue: Issue) -> Start:
    return Start(
        {
            "problem": issue.symptom,
            "proposed_change": gettext("Fix: %(symptom)s") % {"symptom": issue.symptom[:200]},
            "issue": issue.key,
            "target_eval": next(iter(issue.case_ids), ""),
        }
    )


def from_case(skill: Skill, id: str) -> Start:
    """A failing case, by way of its issue if it has one."""
    issues = skill.issues.exclude(stage__in=FINISHED)
    if issue := next((each for each in issues if id in each.case_ids), None):
        return Start(from_issue(issue).hypothesis | {"target_eval": id})
    return Start(
        {
            "problem": gettext("Case %(id)s fails.") % {"id": id},
            "proposed_change": gettext("Make case %(id)s pass") % {"id": id},
            "target_eval": id,
        }
    )


def from_finding(
    skill: Skill, current: Snapshot, dimension: int | None, rule: str, line: int
) -> Start:
    """The finding that is named, even if its line has moved, or else that dimension's first."""
    score, static = ModelScore.objects.filter(key=skill.score_key).last(), current.assessment()
    by_model = skills.by_model(current, score) if score else None
    findings = [finding for each in (by_model, static) if each for finding in each.findings]
    matching = (
        f for f in findings if (not dimension or f.dimension == dimension) and rule in ("", f.rule)
    )
    hypothesis = {"dimension": str(dimension or "")}
    found = min(matching, key=lambda f: abs((f.line or 0) - line) if line else 0, default=None)
    if found is None or not (dimension or rule):
        return Start(hypothesis)
    # The title goes into the changelog, where the finding's own advice would not read well.
    title = _TITLES[found.dimension] if found.dimension else say("Untie the skill from one runtime")
    title = say("Improve the description") if found.rule.startswith("description") else title
    words = {"problem": render(found.message, gettext), "proposed_change": render(title, gettext)}
    return Start(hypothesis | words, {}, found.file)


def from_round(round: Round, current: Snapshot) -> Start:
    """A waiting commit is in the skill already. Any other round's edit comes along."""
    is_reverted = round.state == State.REVERTED
    is_absent = is_reverted or round.origin == Origin.SUBMIT
    found = review.versions(current.objects, round) if is_absent else None
    hypothesis = {
        "problem": round.problem or round.subject,
        **({"proposed_change": summary(round.subject)} if is_reverted else {}),
        **round.hypothesis,
        "amends": round.key,
    }
    hypothesis["dimension"] = str(next(iter(round.dimensions), ""))
    return Start(
        hypothesis, editing.brought_up_to(current, editing.of_round(*found)) if found else {}
    )


def dimensions_of(hypothesis: Mapping[str, str]) -> list[log_cells.Dimension]:
    return log_cells.dimensions(hypothesis.get("dimension", ""))[:1]


def dimension_choices() -> list[log_cells.Dimension]:
    return [*NAMES, *log_cells.DIMENSION_WORDS]


def earlier_attempts(skill: Skill) -> list[tuple[Round, str]]:
    reverted = skill.rounds.filter(state=State.REVERTED, verdict="revert").order_by("-position")
    return [
        (round, last.reason or evident_reason(last.evals, last.votes, last.advice))
        for round in reverted[:ATTEMPTS_SHOWN]
        if (record := round.stored_record)
        for last in record.decisions[-1:]
    ]


def outlook(
    draft: Draft, current: Snapshot, files: Mapping[str, EditedFile], hypothesis: Mapping[str, str]
) -> Outlook:
    laid = editing.lay_over(draft, current, files)
    replaced = replace_files(draft, current, laid.files)
    listing = {
        **current.listing,
        **{layout.relative(path, current.folder): entry for path, entry in replaced.items()},
    }
    after = Snapshot(
        draft.objects, current.folder, {path: entry for path, entry in listing.items() if entry}
    )
    diffs = changes.diffs(draft.objects, changes.changed_files(current, after))
    exam, dimensions = Exam(current), dimensions_of(hypothesis)
    lines = sum((diff.added or 0) + (diff.removed or 0) for diff in diffs)
    old, new, total = current.assessment(), after.assessment(), team_rubric.current().total
    before, now = ({_identity(f): f for f in side.findings} if side else {} for side in (old, new))
    return Outlook(
        diffs,
        laid.conflicts,
        crossings.crossed(exam, after, lines, dimensions),
        round(total(new.scores).points - total(old.scores).points, 1) if old and new else None,
        [finding for key, finding in now.items() if key not in before],
        [finding for key, finding in before.items() if key not in now],
        [
            finding
            for key, finding in now.items()
            if key in before and finding.dimension in dimensions
        ],
        rule_marks(exam, after, hypothesis.get("target_eval", "")),
        list(newly_failing(exam, after)),
    )


def _identity(finding: Finding) -> tuple[str, ...]:
    """It stays the same finding while only its counts and its lines change."""
    values = finding.message.values.items()
    return finding.rule, *(v for name, v in values if isinstance(v, str) and name != "lines")
