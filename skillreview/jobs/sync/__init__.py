"""Brings the index in line with the repository, reading only what changed."""

import time

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from skillreview.jobs.sync.observation import Observation, observe
from skillreview.jobs.sync.run import Progress, SyncRun
from skillreview.messages import Message, Refused, UserError, say
from skillreview.models import Landing, Repository, State, TeamRubric
from skillreview.vcs.remote import Unreachable
lazy from skillreview.jobs.sync import (
    audits,
    branches,
    commits,
    issues,
    logs,
    moves,
    proposals,
    records,
    reverts,
    review_branch,
    rewritten_history,
    skills,
    twins,
)

SECONDS_BETWEEN_PROGRESS = 0.25


def sync(repository: Repository, progress: Progress | None = None) -> None:
    with repository.lock():
        repository.refresh_from_db()
        try:
            if settings.IS_SHARED:
                TeamRubric.adopt()
            if repository.is_remote:
                repository.update(checked_at=timezone.now())
            seen = observe(repository)
            was_lost = _has_deepened(repository) or not repository.mirror.exists()
            if was_lost or seen.fingerprint != repository.fingerprint:
                _index(repository, seen, _reporter(repository, progress), was_lost)
        except Exception as error:
            unexpected = say("The repository could not be read: %(cause)s", cause=repr(error))
            repository.report(error.message if isinstance(error, UserError) else unexpected)
            raise
        if repository.error:
            repository.update(error=None)
            repository.announce_change()


def _has_deepened(repository: Repository) -> bool:
    mirror = repository.own_mirror
    return not repository.is_remote and mirror.discard_if_shallower_than(
        repository.user_repository.git
    )


def _index(repository: Repository, seen: Observation, progress: Progress, was_lost: bool) -> None:
    progress(say("Copying the repository"), 0, 1)
    if was_lost and not repository.is_remote:
        repository.user_repository.check_complete()
    try:
        fetched = repository.mirror.update(repository.path, seen.branches)
        all_tips, review = review_branch.stand_in(repository, fetched, seen.owner)
    except Refused as error:
        raise Unreachable(error.message) if repository.is_remote else error from None
    with repository.mirror.objects() as objects:
        run = SyncRun(repository, objects, seen, all_tips, progress, was_lost)
        # The slow reading happens here, before the database is locked.
        survey = skills.read(run)
        new_commits = commits.read(run)
        branch_rounds = branches.read(run)
        valid_audit = audits.read(run)
        progress(say("Saving what was read. This is the last step."), 0, 1)
        with transaction.atomic():
            skills.store(run, survey)
            commits.store(run, new_commits)
            branches.store(run, branch_rounds)
            records.store(run)
            moves.follow(run)
            rewritten_history.follow(run)
            twins.fold_copies(run)
            twins.carry_panels(run)
            reverts.apply(run)
            twins.follow_commits_of_branches(run)
            logs.store(run, new_commits.history.deleted_logs)
            proposals.check(run)
            skills.apply_excludes(run)
            _finish_landings(run)
            issues.store(run)
            audits.store(run, valid_audit)
            repository.rounds.exclude(state=State.LANDING).settle(by="")
            repository.update(
                branches=all_tips,
                tips=run.tips,
                indexed_branch=run.branch,
                checked_out=seen.checked_out,
                owner_name=seen.owner.name,
                owner_email=seen.owner.email,
                local_logs=list(seen.stamps),
                fingerprint=seen.fingerprint if fetched == seen.branches else "",
                review=review,
                last_position=run.last_position,
                synced_at=timezone.now(),
                progress=None,
            )
            repository.new_edition()
            repository.announce_change()


def _finish_landings(run: SyncRun) -> None:
    """A decision has landed once git holds it, whatever became of the process that wrote it."""
    for landing in run.repository.landings.filter(status=Landing.Status.PENDING):
        stored = [round.stored_record for round in landing.rounds.all()]
        is_recorded = any(
            d.id == landing.key for record in stored if record for d in record.decisions
        )
        commit = landing.commit
        if is_recorded or (commit and run.mirror.merge_base(run.tip, commit) == commit):
            landing.finish()


def _reporter(repository: Repository, also: Progress | None) -> Progress:
    last = time.monotonic()

    def report(step: Message, done: int, total: int) -> None:
        nonlocal last
        now = time.monotonic()
        if now - last > SECONDS_BETWEEN_PROGRESS or (done == 0 and not repository.synced_at):
            last = now
            repository.update(progress={"step": step, "done": done, "total": total})
            if also:
                also(step, done, total)

    return report
