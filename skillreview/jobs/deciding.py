"""Builds the commits of a decision, or of a merge, in the mirror."""

from dataclasses import replace

from django.utils import timezone

from skillreview.decisions.draft import Draft
from skillreview.decisions.intent import Intent
from skillreview.decisions.merging import merge
from skillreview.jobs import board
from skillreview.jobs.grading.clearance import clear, ticked_later
from skillreview.jobs.grading.free import run_free
from skillreview.library.exam import Exam
from skillreview.messages import Refused, say
from skillreview.models import Landing, Repository, Round, State
from skillreview.models.round import RESTING_STATE
from skillreview.reports.plans import plan, to_measure
from skillreview.reports.review import released
from skillreview.vcs.objects import Objects


def build(objects: Objects, landing: Landing, head: str) -> tuple[str, str]:
    """On `head`, where an earlier decision of the same batch has left one."""
    repository = landing.repository
    rounds = Round.objects.filter(landings=landing).select_related("skill").in_order()
    allowed = (
        [State.REVIEW] if landing.kind == "keep" else [State.REVIEW, State.KEPT, State.HISTORY]
    )
    open_ids = set(
        rounds.alias(resting=RESTING_STATE).filter(resting__in=allowed).values_list("id", flat=True)
    )
    for round in rounds:
        as_seen = [round.edit, round.verdict] == landing.seen[round.key]
        if round.pk not in open_ids or not as_seen or round.branch not in repository.branches:
            raise Refused(
                say(
                    "Round %(round)s changed in git before this could land, so nothing "
                    "was written. Look at it again.",
                    round=round.key,
                )
            )
    intent = Intent(
        landing.key,
        "keep" if landing.kind == Landing.Kind.KEEP else "revert",
        landing.reviewer,
        timezone.localtime(),
        landing.reason,
        landing.step,  # type: ignore[arg-type]
        landing.answers,
        maturity=landing.details.get("maturity", ""),
        lesson=landing.details.get("lesson"),
    )
    branch = rounds[0].branch
    draft = Draft(repository.mirror, objects, head or repository.branches[branch], writes=True)
    if branch == repository.indexed_branch and not head:
        board.add_commit(draft, landing)
    if intent.verdict == "keep":
        cleared = {round.key: clear(objects, round, list(rounds), landing) for round in rounds}
        cleared[rounds[0].key] += ticked_later(objects, list(rounds), landing)
        intent = replace(intent, acknowledged=cleared)
    if version := to_measure(draft, list(rounds), intent):
        run_free(repository, Exam(version).sittings(version))
    outcome = plan(draft, repository, list(rounds), intent)
    # The next page must know what passes again. A keep has measured that version above.
    if intent.verdict == "revert" and any(round.is_blocked for round in rounds):
        left = released(draft, rounds[0])
        run_free(repository, Exam(left).sittings(left))
    if branch == repository.indexed_branch:
        landing.details["issue_edits"] = outcome.issue_edits
        landing.save(update_fields=["details"])
    return branch, draft.head


def build_merge(repository: Repository, landing: Landing) -> tuple[str, str]:
    ((branch, tip),) = landing.seen.items()
    if repository.mirror.merge_base(repository.tip, tip) == tip:
        return repository.indexed_branch, repository.tip
    if repository.branches.get(branch) != tip:
        raise Refused(say("%(branch)s has new commits. Review them before merging.", branch=branch))
    author = landing.reviewer
    message = f"Merge branch '{branch}'\n"
    merged = merge(repository.mirror, repository.tip, tip, message, author, timezone.localtime())
    return repository.indexed_branch, merged
