"""Which rounds git shows as reverted."""

from collections import defaultdict

from django.db.models import Q

from skillreview.jobs.sync.moves import Moves
from skillreview.jobs.sync.run import SyncRun, batches
from skillreview.models import Origin, Revert, Round, Source

_NEEDED = (
    "skill",
    "commit",
    "first_commit",
    "subject",
    "source",
    "position",
    "branch",
    "is_current",
    "undone_by",
    "is_reapplied",
)


def apply(run: SyncRun) -> None:
    moves = Moves(run)
    reverts: dict[int, list[Revert]] = defaultdict(list)
    for revert in run.repository.reverts.order_by("-position"):
        skill = run.skill_id(moves.path_today(revert.folder, revert.position))
        reverts[skill].append(revert)
        if revert.commit in run.new_commits:
            run.touched_skills.add(skill)
    rounds = run.repository.rounds.filter(origin=Origin.COMMIT)
    marked = rounds.filter(~Q(undone_by="") | Q(is_reapplied=True)).values_list("skill", flat=True)
    skills = {*reverts, *marked}
    if not run.links_may_differ and len(run.tips) == len(run.repository.tips) == 1:
        skills &= run.touched_skills
    for batch in batches(list(skills)):
        by_skill = defaultdict(list)
        for round in rounds.filter(skill__in=batch).in_order().only(*_NEEDED):
            by_skill[round.skill_id].append(round)
        for skill, own in by_skill.items():
            # A commit that adds or retires a skill is a round only by its record.
            on_branch = [r for r in own if r.is_current or r.source == Source.UPKEEP]
            fates = _fates(run, reverts[skill], on_branch)
            for round in own:
                undone_by, is_reapplied = fates.get(round.pk, ("", False))
                if (undone_by, is_reapplied) != (round.undone_by, round.is_reapplied):
                    rounds.filter(pk=round.pk).update(
                        undone_by=undone_by, is_reapplied=is_reapplied
                    )


def _fates(run: SyncRun, reverts: list[Revert], rounds: list[Round]) -> dict[int, tuple[str, bool]]:
    """For each round, the commit that undoes it, and whether that was itself reverted."""
    fates: dict[int, tuple[str, bool]] = {}
    cancelled: set[str] = set()
    for revert in reverts:  # newest first, so that a revert's own fate is known by now
        side = run.side_commits.get(revert.commit)
        is_live = revert.commit not in cancelled
        # What happens on an unmerged branch says nothing about the chosen one.
        if is_live and side in (None, run.side_commits.get(revert.target)):
            cancelled.add(revert.target)
        target = _target(revert, rounds)
        if target and side in (None, target.branch) and not fates.get(target.pk, ("",))[0]:
            fates[target.pk] = (revert.commit, False) if is_live else ("", True)
    return fates


def _target(revert: Revert, rounds: list[Round]) -> Round | None:
    earlier = [round for round in reversed(rounds) if round.position < revert.position]
    by_hash = (
        r for r in earlier if any(h.startswith(revert.target) for h in (r.commit, r.first_commit))
    )
    by_subject = (
        r for r in earlier if revert.target_subject and r.subject == revert.target_subject
    )
    return next(by_hash, None) or next(by_subject, None)
