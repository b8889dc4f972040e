"""Rounds that are the same edit: it should wait once, and keep its evidence."""

from collections import defaultdict
from contextlib import suppress

from django.db.models import Count

from skillreview.jobs.sync.run import SyncRun, batches
from skillreview.messages import Refused
from skillreview.models import Origin, Round
from skillreview.reports.matchups import matchup


def fold_copies(run: SyncRun) -> None:
    """A commit that was cherry-picked and then merged is on the branch twice, and its edit once."""
    commits = run.repository.rounds.filter(origin=Origin.COMMIT, is_current=True)
    for skills in batches(list(run.touched_skills)):
        groups = commits.filter(skill__in=skills).values("skill", "branch", "edit")
        for group in groups.annotate(count=Count("id")).filter(count__gt=1):
            copies = commits.filter(
                skill=group["skill"], branch=group["branch"], edit=group["edit"]
            )
            first, *others = copies.order_by("-verdict", "position")
            for other in (other for other in others if not other.verdict):
                # An edit that was made again later descends from the first, and is a new round.
                if run.mirror.merge_base(first.commit, other.commit) not in (
                    first.commit,
                    other.commit,
                ):
                    commits.filter(pk=other.pk).update(covered_by=first.key)


def follow_commits_of_branches(run: SyncRun) -> None:
    """A branch's round goes the way of its commits, once all of them have gone one way."""
    rounds = run.repository.rounds
    wholes = list(rounds.filter(origin=Origin.BRANCH).defer("record_data"))
    parts: dict[int, dict[str, Round]] = defaultdict(dict)
    for skills in batches(list({whole.skill_id for whole in wholes})):
        for part in rounds.filter(origin=Origin.COMMIT, is_current=True, skill__in=skills).defer(
            "record_data"
        ):
            parts[part.skill_id][part.commit] = part
    for whole in wholes:
        own = [parts[whole.skill_id][c] for c in whole.covers if c in parts[whole.skill_id]]
        is_all = bool(own) and len(own) == len(whole.covers)
        undone_by = own[-1].undone_by if is_all and all(part.undone_by for part in own) else ""
        is_decided = is_all and not whole.verdict and all(p.verdict or p.undone_by for p in own)
        covered_by = " ".join(part.key for part in own) if is_decided else ""
        if (undone_by, covered_by) != (whole.undone_by, whole.covered_by):
            rounds.filter(pk=whole.pk).update(undone_by=undone_by, covered_by=covered_by)


def carry_panels(run: SyncRun) -> None:
    """Votes are about two texts, so they follow a reworded or rebased commit."""
    for skills in batches(list(run.touched_skills)):
        rounds = run.repository.rounds.filter(skill__in=skills)
        for judged in rounds.filter(panel_data__isnull=False).order_by("-id"):
            panel = judged.panel
            same = rounds.filter(
                skill=judged.skill_id, edit=judged.edit, is_current=True, verdict=""
            )
            for twin in same.filter(panel_data__isnull=True):
                with suppress(Refused):
                    if panel and matchup(run.objects, twin, panel.rule).key == panel.key:
                        twin.set_panel(panel)
                        twin.save(update_fields=["panel_data", "advice"])
