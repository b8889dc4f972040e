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
        if run.starts_over and not run.objects.has_commit(round.commit):
            if parent := submitted.filter(children=round).first():
                round.base = parent.commit
            _rebuild(run, round, is_current)
    submitted.follow_parents()


def _rebuild(run: SyncRun, round: Round, is_current: bool) -> None:
    if not run.objects.has_commit(round.base):
        if not is_current:
            return
        round.base, round.folder, round.folder_before = run.tip, round.skill.path, round.skill.path
    round.rebuild(Draft(run.mirror, run.objects, round.base, writes=True))
    round.save(update_fields=["commit", "base", "folder", "folder_before"])
