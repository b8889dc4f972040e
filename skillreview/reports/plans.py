"""What deciding some rounds would write."""

from collections.abc import Mapping
from typing import NamedTuple

from django.utils import timezone

from skillreview.decisions.draft import Draft
from skillreview.decisions.plan import Intent, Outcome, Subject, decide
from skillreview.decisions.undo import Conflict
from skillreview.formats.record import Verdict, Votes
from skillreview.formats.versions import Step
from skillreview.messages import UserError
from skillreview.models import Origin, Repository, Round
from skillreview.vcs.objects import Objects


class Preview(NamedTuple):
    verdict: Verdict
    draft: Draft
    outcome: Outcome | None
    refusal: UserError | None

    @property
    def conflict(self) -> Conflict | None:
        return self.refusal if isinstance(self.refusal, Conflict) else None


def plan(draft: Draft, repository: Repository, rounds: list[Round], intent: Intent) -> Outcome:
    newest = rounds[-1]
    folder = newest.skill.path
    # Only the chosen branch's moves are followed; another branch may not have had them.
    if newest.branch != repository.indexed_branch and draft.has_skill(newest.folder):
        folder = newest.folder
    subjects = [
        Subject(
            round.as_record(),
            is_on_branch=round.origin != Origin.SUBMIT,
            was_kept=round.verdict == "keep" or bool(round.covered_by),
            votes=Votes.model_validate(round.votes) if round.votes else None,
            panel=round.panel,
            advice=round.advice or None,
        )
        for round in rounds
    ]
    return decide(draft, folder, newest.skill.name, subjects, intent)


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
