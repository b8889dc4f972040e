"""What a run's next round should work on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from skillreview.formats.issues import SEVERITIES
from skillreview.formats.text import as_text
from skillreview.library import evidence, team_rubric
from skillreview.library.snapshot import Snapshot
from skillreview.messages import say, verbatim
from skillreview.method import triage
from skillreview.method.optimising import Reading
from skillreview.method.rubric import NAMES
from skillreview.method.static import Assessment, Finding
from skillreview.models import Issue, Lane, ModelScore, Stage
from skillreview.models.issue import TRIAGE_ORDER
from skillreview.reports import briefs, skills
from skillreview.reports.ledger import Run

FINDINGS_NAMED = 6
UNIVERSAL = "references/universal.md"

Target = dict[str, Any]  # `label` is for people, and `brief` for the proposer


def choose(lane: Lane, skill: Snapshot, traces: Sequence[Run], reading: Reading) -> Target:
    """A runtime hit, then a severe issue's failing case, then the goal or the largest gap."""
    assessment = _assessment(skill)
    if lane.wants_rewrite:
        brief = (
            "Small edits have failed. Propose one full rewrite of SKILL.md, and say how it "
            "should be laid out."
        )
        return {"kind": "rewrite", "label": say("A full rewrite"), "brief": brief}
    if asked := lane.run.target:
        return _asked_for(lane, assessment, asked)
    if ties := [
        finding
        for finding in assessment.runtime_ties
        if finding.file in evidence.content_files(skill).values()
    ]:
        return _of_findings(None, ties)
    failing = {run.sitting.case.id for run in traces if run.standing.result == "fail"}
    for issue in lane.skill.issues.filter(
        stage=Stage.HAS_EVAL, severity__in=SEVERITIES[:2]
    ).order_by(*TRIAGE_ORDER):
        if case := next((id for id in issue.case_ids if id in failing), None):
            return _of_issue(issue) | {"target_eval": case}
    if lane.goal.is_measured:
        return {
            "kind": "goal",
            "label": say("The goal"),
            "brief": briefs.goal(lane, skill, reading),
        }
    if lesson := _recurring_lesson(lane, skill):
        brief = (
            f"This lesson keeps coming up: {lesson}\nPut it in {UNIVERSAL}; or in "
            "references/advanced.md or references/by_domain/, if it holds only there. "
            "SKILL.md must point to that file."
        )
        return {"kind": "lesson", "label": say("A lesson that recurs"), "brief": brief}
    top = team_rubric.current().gaps(assessment.scores)[0]
    if top.gap:
        return _of_findings(
            top.dimension, [f for f in assessment.findings if f.dimension == top.dimension]
        )
    return {
        "kind": "open",
        "label": say("The proposer's choice"),
        "brief": "The checks find no gap. Work on what most limits the skill in real use.",
    }


def _assessment(skill: Snapshot) -> Assessment:
    static, score = (
        skill.assessment(),
        ModelScore.objects.filter(key=evidence.score_key(skill)).last(),
    )
    assert static is not None
    by_model = skills.by_model(skill, score) if score else None
    own = [finding for finding in static.findings if finding.dimension]
    return by_model._replace(findings=by_model.findings + own) if by_model else static


def _asked_for(lane: Lane, assessment: Assessment, asked: Mapping[str, Any]) -> Target:
    if issue := lane.skill.issues.filter(pk=asked.get("issue") or 0).first():
        return _of_issue(issue) | {"target_eval": next(iter(issue.case_ids), "")}
    dimension, rule, line = asked.get("gap") or None, asked.get("finding", ""), asked.get("line", 0)
    own = [finding for finding in assessment.findings if finding.dimension == dimension]
    return _of_findings(
        dimension, [f for f in own if rule in ("", f.rule) and line in (0, f.line)] or own
    )


def _of_issue(issue: Issue) -> Target:
    about = "\n".join(
        f"{key}: {as_text(issue.fields[key])[:2_000]}"
        for key in ("symptom", "expected", "root_cause")
        if issue.fields.get(key)
    )
    return {
        "kind": "issue",
        "label": verbatim(issue.symptom[:120]),
        "brief": f"Fix this failure from real use.\n{about}",
        "issue": issue.key,
    }


def _of_findings(dimension: int | None, findings: Sequence[Finding]) -> Target:
    listed = "".join(
        f"\n- {f.file}:{f.line or ''} {f.message} {f.fix}" for f in findings[:FINDINGS_NAMED]
    )
    if dimension is None:
        return {
            "kind": "runtime",
            "label": say("Runtime neutrality"),
            "brief": f"Untie the skill from one runtime.{listed}",
        }
    brief = f"Close the gap in dimension {dimension}, {NAMES[dimension]}.{listed}"
    return {"kind": "gap", "label": NAMES[dimension], "brief": brief, "dimension": dimension}


def _recurring_lesson(lane: Lane, skill: Snapshot) -> str | None:
    """Tried once in a run, and not where the skill's references already say it."""
    if any((attempt.target or {}).get("kind") == "lesson" for attempt in lane.attempts.all()):
        return None
    lessons = briefs.lesson_lines(skill)
    recurring = [
        lessons[first]
        for first, count in Counter(triage.groups(lessons)).most_common()
        if count > 1
    ]
    known = (
        [triage.terms(line) for text in evidence.shown(skill).values() for line in text.split("\n")]
        if recurring
        else []
    )
    return next(
        (
            each
            for each in recurring
            if all(triage.likeness(triage.terms(each), line) < triage.RECURS for line in known)
        ),
        None,
    )
