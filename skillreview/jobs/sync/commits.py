"""Rounds from commits."""

import re
from datetime import timedelta
from typing import NamedTuple

from skillreview.formats.log_cells import Dimension, numbered_dimensions
from skillreview.jobs.sync.run import SyncRun, batches, round_key
from skillreview.library.history import Edit, History, HistoryReader
from skillreview.messages import say
from skillreview.models import Move, Origin, Revert, Round, Source, State
from skillreview.models.inserts import ROWS_IN_AN_INSERT
from skillreview.vcs.objects import Commit

AGE_OF_HISTORY = timedelta(days=14)
LONGEST_SUBJECT = 500
LONGEST_PROBLEM = 4_000

_OPTIMISER = re.compile(r"optimi[sz]e", re.IGNORECASE)
_TRAILERS = re.compile(r"(?:^|\n)(?:[A-Za-z]+(?:-[A-Za-z]+)+: .*\n?)+\Z")


class NewCommits(NamedTuple):
    history: History
    positions: dict[str, int]
    gone: list[str]
    starts_over: bool


def read(run: SyncRun) -> NewCommits:
    old_tips = list(run.repository.tips.values())
    starts_over = run.starts_over or not all(map(run.objects.has_commit, old_tips))
    if starts_over:
        old_tips = []
    new = run.mirror.commits(run.tips.values(), old_tips)
    gone = run.mirror.commits(old_tips, run.tips.values()) if old_tips else []
    reader = HistoryReader(run.mirror, run.objects, [*run.skill_ids, *run.present])
    for done, (commit, changes) in enumerate(run.mirror.changes(new)):
        run.progress(say("Reading commits"), done, len(new))
        reader.read(commit, changes)
    positions = {commit: run.last_position + count for count, commit in enumerate(new, 1)}
    run.last_position += len(new)
    return NewCommits(reader.history, positions, gone, starts_over)


def store(run: SyncRun, found: NewCommits) -> None:
    repository = run.repository
    rounds = repository.rounds.filter(origin=Origin.COMMIT)
    for gone in [{}] if found.starts_over else [{"commit__in": b} for b in batches(found.gone)]:
        rounds.filter(**gone).update(is_current=False)
        repository.reverts.filter(**gone).delete()
        repository.moves.filter(**gone).delete()
        run.links_may_differ = True
    Revert.objects.bulk_create(
        (
            Revert(
                repository=repository, position=found.positions[revert.commit], **revert._asdict()
            )
            for revert in found.history.reverts
        ),
        batch_size=ROWS_IN_AN_INSERT,
    )
    Move.objects.bulk_create(
        (
            Move(repository=repository, position=found.positions[move.commit], **move._asdict())
            for move in found.history.moves
        ),
        batch_size=ROWS_IN_AN_INSERT,
    )
    _store_rounds(run, found)
    run.new_commits, run.gone_commits = set(found.positions), set(found.gone)
    elsewhere = rounds.filter(is_current=True).exclude(branch=run.branch)
    run.touched_skills.update(elsewhere.values_list("skill", flat=True))
    elsewhere.update(branch=run.branch)
    for branch in run.tips.keys() - {run.branch}:
        for commits in batches([c for c, holder in run.side_commits.items() if holder == branch]):
            rounds.filter(commit__in=commits).update(branch=branch)


def _store_rounds(run: SyncRun, found: NewCommits) -> None:
    repository = run.repository
    is_first_look = repository.indexed_branch != run.branch or found.starts_over
    cutoff = run.objects.commit(run.tip).committed_at - AGE_OF_HISTORY
    left = repository.rounds.filter(origin=Origin.COMMIT, is_current=False)
    left_by_place, left_by_key, left_by_edit = {}, {}, {}
    for old in left.defer("record_data") if found.history.rounds else ():
        left_by_place[old.commit, old.folder] = left_by_key[old.key] = old
        left_by_edit[old.skill_id, old.edit] = old
    on_side = repository.rounds.filter(origin=Origin.COMMIT, is_current=True).exclude(
        branch=run.branch
    )
    first_commits = {
        (skill, edit): first
        for skill, edit, first in on_side.values_list("skill", "edit", "first_commit")
    }
    new = []
    for commit, edit in found.history.rounds:
        round = from_commit(run, commit, edit, round_key(commit.id, edit.folder))
        round.position = found.positions[commit.id]
        run.touched_skills.add(round.skill_id)
        if returned := left_by_place.get((commit.id, edit.folder)) or left_by_key.get(round.key):
            place = {"commit": round.commit, "base": round.base, "position": round.position}
            left.filter(pk=returned.pk).update(is_current=True, **place)
            continue
        if twin := left_by_edit.get((round.skill_id, round.edit)):  # rebased
            round.is_dismissed, round.first_commit = twin.is_dismissed, twin.first_commit
        elif is_first_look and commit.committed_at < cutoff:
            round.is_dismissed = True
        # A copy of a side branch's commit is the edit that the log's votes were about.
        if commit.id in run.side_commits:
            first_commits.setdefault((round.skill_id, round.edit), round.first_commit)
        elif first_commit := first_commits.get((round.skill_id, round.edit)):
            round.first_commit, run.links_may_differ = first_commit, True
        round.state = State.HISTORY if round.is_dismissed else State.REVIEW
        new.append(round)
    Round.objects.bulk_create(new, batch_size=ROWS_IN_AN_INSERT)


def from_commit(run: SyncRun, commit: Commit, edit: Edit, key: str) -> Round:
    round = Round(
        repository=run.repository,
        key=key,
        skill_id=run.skill_id(edit.folder),
        origin=Origin.COMMIT,
        source=source_of(commit.subject),
        state=State.REVIEW,
        branch=run.branch,
        commit=commit.id,
        first_commit=commit.id,
        base=commit.parents[0],
        folder=edit.folder,
        folder_before=edit.folder_before,
        edit=edit.fingerprint,
        subject=commit.subject[:LONGEST_SUBJECT],
        problem=_TRAILERS.sub("", commit.body[:LONGEST_PROBLEM]).strip(),
        author=commit.author.name,
        author_emails=commit.author.email,
        created_at=commit.authored_at,
        added=edit.added,
        removed=edit.removed,
    )
    round.set_evidence(None, dimensions_in(round.subject))
    return round


def source_of(subject: str) -> str:
    return Source.OPTIMISER if _OPTIMISER.match(subject) else Source.COMMIT


def dimensions_in(subject: str) -> list[Dimension]:
    # Unlike in a log's dimension column, a bare "D2" here may mean anything.
    return numbered_dimensions(subject) if "dim" in subject.lower() else []
