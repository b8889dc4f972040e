"""What deciding some rounds would write."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from django.utils import timezone

from skillreview.decisions.bookkeeping import meta_of
from skillreview.decisions.draft import Draft
from skillreview.decisions.entangled import entangled
from skillreview.decisions.intent import Intent, Subject
from skillreview.decisions.plan import Outcome, decide
from skillreview.decisions.undo import Conflict
from skillreview.formats.record import Comment, Evals, Verdict
from skillreview.formats.versions import Step
from skillreview.library.exam import Exam
from skillreview.library.forecast import high_risk_breaks
from skillreview.library.snapshot import Revision, Snapshot
from skillreview.messages import Refused, UserError
from skillreview.models import Origin, Repository, Round
from skillreview.reports import links, review
from skillreview.reports.comparison import of_round, released_breaks
from skillreview.reports.lookup import later_rounds
from skillreview.reports.overwriting import lost_among, nothing_to_keep
from skillreview.reports.standings import measured
from skillreview.vcs.objects import Objects


class Preview(NamedTuple):
    verdict: Verdict
    draft: Draft
    outcome: Outcome | None
    refusal: UserError | None

    @property
    def conflict(self) -> Conflict | None:
        return self.refusal if isinstance(self.refusal, Conflict) else None


def to_measure(draft: Draft, rounds: list[Round], intent: Intent) -> Snapshot | None:
    """The version whose pass rates are recorded. A revert records them where its new version
    would otherwise show those of the last."""
    newest = rounds[-1]
    if intent.verdict == "keep":
        return review.released(draft, newest)
    folder = review.folder_in(draft, newest)
    if not newest.skill.case_count or not meta_of(draft.skill(folder)).has_rates:
        return None
    trial = Draft(draft.mirror, draft.objects, draft.commit, writes=False)
    outcome = plan(trial, newest.repository, rounds, intent, is_brief=True)
    return trial.skill(folder) if outcome.version != outcome.old_version else None


def plan(
    draft: Draft,
    repository: Repository,
    rounds: list[Round],
    intent: Intent,
    *,
    is_brief: bool = False,
) -> Outcome:
    """`is_brief` leaves out the evidence, which changes no version and no conflict."""
    newest = rounds[-1]
    if intent.verdict == "keep" and (lost := next(lost_among(draft, rounds), None)):
        raise Refused(nothing_to_keep(lost))
    if is_brief:
        return decide(
            draft,
            review.folder_in(draft, newest),
            newest.skill.name,
            list(map(_subject, rounds)),
            intent,
        )
    if version := to_measure(draft, rounds, intent):
        results = measured(repository, Exam(version))
        intent = replace(intent, results=results, other_logs=repository.taken_paths)
    graded = [(round, _evals(draft.objects, round)) for round in rounds]
    if intent.verdict == "keep":
        intent = _with_failures(draft, rounds, intent)
    else:
        intent = _with_breaks(draft, rounds, intent)
    edits = links.on_decision(graded, intent.verdict, intent.reason, intent.time.date())
    is_chosen = newest.branch == repository.indexed_branch
    intent = replace(
        intent, issue_edits=repository.without_uncommitted(edits) if is_chosen else edits
    )
    subjects = [
        _subject(round)._replace(
            votes=round.outside_votes,
            panel=round.panel,
            advice=round.advice or None,
            evals=evals,
            measure=round.measure,
            issues=[issue.key for issue in links.linked(round, evals)],
            comments=[Comment(**row) for row in round.comments.values("author", "text", "at")],
        )
        for round, evals in graded
    ]
    outcome = decide(draft, review.folder_in(draft, newest), newest.skill.name, subjects, intent)
    return outcome._replace(issue_edits=edits)


def breaks_of_revert(tip: Revision, reverted: Revision, round: Round) -> list[str]:
    if not round.skill.case_count:
        return []
    folder = review.folder_in(tip, round)
    return high_risk_breaks(tip.skill(folder), reverted.skill(folder))


def _with_failures(draft: Draft, rounds: list[Round], intent: Intent) -> Intent:
    """The cases that a keep is known to release failing, going by today's results."""
    passing = {each.id for each in intent.results if each.result == "pass"}
    breaks = [id for id in released_breaks(draft.objects, rounds) if id not in passing]
    failing = [
        each.id
        for each in intent.results
        if (each.result, each.type) == ("fail", "regression") and each.id not in breaks
    ]
    return replace(intent, breaks=breaks, failing=failing)


def _with_breaks(draft: Draft, rounds: list[Round], intent: Intent) -> Intent:
    """Tries a revert, to tell which cases it breaks."""
    if not rounds[0].skill.case_count:
        return intent
    trial = Draft(draft.mirror, draft.objects, draft.commit, writes=False)
    plan(trial, rounds[0].repository, rounds, intent, is_brief=True)
    return replace(intent, breaks=breaks_of_revert(draft, trial, rounds[0]))


def revert_with(objects: Objects, round: Round) -> list[Round]:
    """The later rounds that let this one be undone cleanly: those that build on it, or else all."""
    later, repository = later_rounds(round), round.repository
    own, *others = (review.versions(objects, each) for each in (round, *later))
    needed = later
    if own and all(others):
        scratch = Draft(repository.own_mirror, objects, round.branch_tip, writes=False)
        steps = list(filter(None, others))
        needed = list(
            compress(later, entangled(scratch, review.folder_in(scratch, round), own.before, steps))
        )
    for rounds in filter(None, [needed] if needed == later else [needed, later]):
        if preview(repository, objects, [round, *rounds], "revert", is_brief=True).outcome:
            return rounds
    return []


def _subject(round: Round) -> Subject:
    was_kept = round.verdict == "keep" or bool(round.covered_by)
    return Subject(
        round.as_record(), round.origin != Origin.SUBMIT, was_kept, round.verdict == "revert"
    )


def _evals(objects: Objects, round: Round) -> Evals | None:
    comparison = of_round(objects, round)
    return comparison.evals if comparison and comparison.rows else None


def preview(
    repository: Repository,
    objects: Objects,
    rounds: list[Round],
    verdict: Verdict,
    *,
    reason: str = "",
    step: Step = "patch",
    answers: Mapping[str, str] = {},
    lesson: str | None = None,
    is_brief: bool = False,
) -> Preview:
    draft = Draft(repository.own_mirror, objects, rounds[0].branch_tip, writes=False)
    intent = Intent(
        "preview",
        verdict,
        repository.actor,
        timezone.localtime(),
        reason,
        step,
        answers,
        lesson=lesson,
    )
    try:
        return Preview(
            verdict, draft, plan(draft, repository, rounds, intent, is_brief=is_brief), None
        )
    except UserError as refusal:
        return Preview(verdict, draft, None, refusal)
