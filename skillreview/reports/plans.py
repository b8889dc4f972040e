"""What deciding some rounds would write."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from django.utils import timezone

from skillreview.decisions.draft import Draft
from skillreview.decisions.plan import Intent, Outcome, Subject, decide
from skillreview.decisions.undo import Conflict
from skillreview.formats.record import Verdict, Votes
from skillreview.formats.versions import Step
from skillreview.library.exam import Exam
from skillreview.library.snapshot import Revision, Snapshot
from skillreview.messages import UserError
from skillreview.models import Origin, Repository, Round
from skillreview.reports.comparison import of_round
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


def _folder(tip: Revision, round: Round) -> str:
    # Only the chosen branch's moves are followed; another branch may not have had them.
    is_elsewhere = round.branch != round.repository.indexed_branch and tip.has_skill(round.folder)
    return round.folder if is_elsewhere else round.skill.path


def released(tip: Revision, round: Round) -> Snapshot:
    """What keeping the round releases: later commits are part of it."""
    if round.origin == Origin.SUBMIT:
        return Revision(tip.objects, round.commit).skill(round.folder)
    return tip.skill(_folder(tip, round))


def plan(draft: Draft, repository: Repository, rounds: list[Round], intent: Intent) -> Outcome:
    newest = rounds[-1]
    if intent.verdict == "keep":
        results = measured(repository, Exam(released(draft, newest)))
        logs = {*repository.local_logs, *repository.deleted_logs}
        intent = replace(intent, results=results, other_logs=logs)
    subjects = [
        Subject(
            round.as_record(),
            is_on_branch=round.origin != Origin.SUBMIT,
            was_kept=round.verdict == "keep" or bool(round.covered_by),
            votes=Votes.model_validate(round.votes) if round.votes else None,
            panel=round.panel,
            advice=round.advice or None,
            evals=comparison.evals
            if (comparison := of_round(draft.objects, round)) and comparison.rows
            else None,
        )
        for round in rounds
    ]
    return decide(draft, _folder(draft, newest), newest.skill.name, subjects, intent)


def preview(
    repository: Repository,
    objects: Objects,
    rounds: list[Round],
    verdict: Verdict,
    *,
    reason: str = "",
    step: Step = "patch",
    answers: Mapping[str, str] = {},
) -> Preview:
    tip = repository.branches.get(rounds[0].branch, repository.tip)
    draft = Draft(repository.mirror, objects, tip, writes=False)
    intent = Intent(
        "preview", verdict, repository.owner, timezone.localtime(), reason, step, answers
    )
    try:
        return Preview(verdict, draft, plan(draft, repository, rounds, intent), None)
    except UserError as refusal:
        return Preview(verdict, draft, None, refusal)
