"""Rounds from a branch that was opened against its merge base: one for each skill it changes."""

from typing import NamedTuple

from django.db.models import Q

from skillreview.jobs.sync.commits import LONGEST_PROBLEM, from_commit
from skillreview.jobs.sync.run import SyncRun, round_key
from skillreview.library.history import Edit, HistoryReader
from skillreview.models import Origin, Source
from skillreview.models.repository import base_branch
from skillreview.vcs.objects import Commit


class BranchEdit(NamedTuple):
    branch: str
    base: str
    tip: str
    edit: Edit
    commits: list[Commit]  # those that changed the skill, oldest first
    covers: dict[str, str]


def read(run: SyncRun) -> list[BranchEdit]:
    found = []
    for branch, tip in run.opened.items():
        other = run.all_tips[base_branch(branch, run.branch, run.all_tips) or branch]
        base = run.mirror.merge_base(other, tip)
        if base is None or base == tip:
            continue
        reader = HistoryReader(run.mirror, run.objects, [*run.skill_ids, *run.present])
        for commit, changes in run.mirror.changes(run.mirror.commits([tip], [other])):
            reader.read(commit, changes)
        for edit in reader.edits(base, tip, run.mirror.compare(base, tip)):
            folders = (edit.folder, edit.folder_before)
            made = [(c, each) for c, each in reader.history.rounds if each.folder in folders]
            if edit.changes_content:
                commits = [commit for commit, _ in made] or [run.objects.commit(tip)]
                covers = {commit.id: each.fingerprint for commit, each in made}
                found.append(BranchEdit(branch, base, tip, edit, commits, covers))
    return found


def store(run: SyncRun, found: list[BranchEdit]) -> None:
    rounds = run.repository.rounds.filter(origin=Origin.BRANCH)
    rounds.filter(is_current=True).update(is_current=False)
    for branch, base, tip, edit, commits, covers in found:
        key = round_key(branch, edit.folder, edit.fingerprint)
        place = {"branch": branch, "base": base, "commit": tip, "covers": covers}
        if rounds.filter(key=key).update(is_current=True):
            rounds.filter(key=key, verdict="").update(**place)
            continue
        # An optimiser's one commit is a round already.
        same = Q(origin=Origin.COMMIT, is_current=True, commit=commits[0].id, edit=edit.fingerprint)
        if run.repository.rounds.filter(Q(key=key) | same).exists():
            continue
        round = from_commit(run, commits[-1], edit, key)
        round.origin, round.source, round.first_commit = Origin.BRANCH, Source.BRANCH, ""
        round.author_emails = "\n".join(sorted({commit.author.email for commit in commits}))
        run.last_position += 1
        round.position = run.last_position
        if len(commits) > 1:
            round.subject = branch
            round.problem = "\n".join(commit.subject for commit in commits)[:LONGEST_PROBLEM]
        for field, value in place.items():
            setattr(round, field, value)
        round.save()
