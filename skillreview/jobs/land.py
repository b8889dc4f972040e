"""Carries out what people decided. Recovery after a crash is this same code."""

import logging
import time
from contextlib import suppress
from dataclasses import replace

from django.utils import timezone

from skillreview.decisions.draft import Draft
from skillreview.decisions.merging import merge
from skillreview.decisions.plan import Intent
from skillreview.jobs import moves, writes
from skillreview.jobs.grading.clearance import clear
from skillreview.jobs.grading.free import run_free
from skillreview.jobs.sync import Progress, sync
from skillreview.library.exam import Exam
from skillreview.messages import Refused, UserError, say
from skillreview.models import Landing, Repository, Round, State
from skillreview.models.round import RESTING_STATE
from skillreview.reports.plans import plan, released
from skillreview.vcs.objects import Person
from skillreview.vcs.user_repository import TryAgain

ATTEMPTS = 6

logger = logging.getLogger(__name__)


def catch_up(repository: Repository, progress: Progress | None = None) -> None:
    """Syncs, and lands whatever is waiting to land."""
    with repository.lock():
        sync(repository, progress)
        land_pending(repository)


def land_pending(repository: Repository) -> None:
    with repository.lock():
        while landing := repository.landings.filter(status=Landing.Status.PENDING).first():
            try:
                _land(repository, landing)
            except UserError as error:
                _refuse(landing, error)
            except Exception as error:
                logger.debug("Landing failed", exc_info=True)
                _refuse(landing, Refused(say("It could not land: %(cause)s", cause=repr(error))))


def _refuse(landing: Landing, error: UserError) -> None:
    landing.finish(error)
    if landing.kind == Landing.Kind.ISSUES and not landing.details:
        moves.take_back(landing.repository, error.message)


def _land(repository: Repository, landing: Landing) -> None:
    for attempt in range(1, ATTEMPTS + 1):
        # The sync asks git whether this has landed already, and if so finishes it.
        sync(repository)
        landing.refresh_from_db()
        if landing.status != Landing.Status.PENDING:
            return
        builders = {"keep": _build_decision, "revert": _build_decision, "merge": _build_merge}
        branch, commit = builders.get(landing.kind, writes.build)(repository, landing)
        if landing.kind not in builders and commit != repository.branches[branch]:
            Landing.objects.filter(pk=landing.pk).update(commit=commit)
        try:
            if commit != repository.branches[branch]:
                repository.user_repository.publish(
                    repository.mirror, branch, repository.branches[branch], commit
                )
            break
        except TryAgain:
            if attempt == ATTEMPTS:
                raise
            time.sleep(0.1 * attempt)
    if landing.kind == Landing.Kind.ISSUES:
        repository.update(fingerprint="")  # edits that changed nothing must be settled too
    with suppress(UserError):  # it has landed all the same, and a later sync will see that
        sync(repository)
    landing.refresh_from_db()
    if landing.status == Landing.Status.PENDING:
        landing.finish()


def _build_decision(repository: Repository, landing: Landing) -> tuple[str, str]:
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
                    "was written. "
                    "Look at it again.",
                    round=round.key,
                )
            )
    intent = Intent(
        landing.key,
        "keep" if landing.kind == Landing.Kind.KEEP else "revert",
        Person(landing.reviewer_name, landing.reviewer_email),
        timezone.localtime(),
        landing.reason,
        landing.step,  # type: ignore[arg-type]
        landing.answers,
        maturity=landing.details.get("maturity", ""),
        lesson=landing.details.get("lesson"),
    )
    branch = rounds[0].branch
    with repository.mirror.objects() as objects:
        draft = Draft(repository.mirror, objects, repository.branches[branch], writes=True)
        if branch == repository.indexed_branch:
            moves.add_commit(draft, landing)
        if intent.verdict == "keep":
            cleared = {
                round.key: clear(objects, round, list(rounds)[-1], landing) for round in rounds
            }
            intent = replace(intent, acknowledged=cleared)
            exam = Exam(released(draft, list(rounds)[-1]))
            run_free(repository, exam.sittings(exam.skill))
        outcome = plan(draft, repository, list(rounds), intent)
        if branch == repository.indexed_branch:
            landing.details["issue_edits"] = outcome.issue_edits
            landing.save(update_fields=["details"])
    return branch, draft.head


def _build_merge(repository: Repository, landing: Landing) -> tuple[str, str]:
    ((branch, tip),) = landing.seen.items()
    if repository.mirror.merge_base(repository.tip, tip) == tip:
        return repository.indexed_branch, repository.tip
    if repository.branches.get(branch) != tip:
        raise Refused(say("%(branch)s has new commits. Review them before merging.", branch=branch))
    author = Person(landing.reviewer_name, landing.reviewer_email)
    message = f"Merge branch '{branch}'\n"
    merged = merge(repository.mirror, repository.tip, tip, message, author, timezone.localtime())
    return repository.indexed_branch, merged
