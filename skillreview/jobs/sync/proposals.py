"""Submitted rounds: they hold only while the skill is what they were made for."""

from skillreview.decisions.draft import Draft
from skillreview.jobs.sync.run import SyncRun
from skillreview.library.snapshot import Revision
from skillreview.models import Origin, Round, Source
from skillreview.models.repository import OPTIMISER_BRANCHES


def check(run: SyncRun) -> None:
    submitted = run.repository.rounds.filter(origin=Origin.SUBMIT)
    for round in submitted.select_related("skill").in_order():
        branch = (
            round.branch
            if round.source == Source.RUN and round.branch.startswith(OPTIMISER_BRANCHES)
            else run.branch
        )
        branch = branch if branch in run.all_tips else run.branch
        skill = Revision(run.objects, run.all_tips[branch]).skill(round.skill.path)
        is_current = skill.digests.key == round.base_digest
        if (is_current, branch) != (round.is_current, round.branch):
            Round.objects.filter(pk=round.pk).update(is_current=is_current, branch=branch)
        _keep_buildable(run, round, is_current)
    submitted.follow_parents()


def _keep_buildable(run: SyncRun, round: Round, is_current: bool) -> None:
    """Any mirror must be able to build it again, so its base is on a branch, or is its parent."""
    base = round.parent.commit if round.parent_id and round.parent else round.base
    if base in run.gone_commits or not run.objects.has_commit(base):
        if not is_current:
            return
        base, round.folder, round.folder_before = run.tip, round.skill.path, round.skill.path
        Round.objects.filter(pk=round.pk).update(parent=None)
    if base == round.base and run.objects.has_commit(round.commit):
        return
    round.base = base
    round.rebuild(Draft(run.mirror, run.objects, round.base, writes=True))
    round.save(update_fields=["commit", "base", "folder", "folder_before"])
