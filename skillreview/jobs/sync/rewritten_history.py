"""Matches decisions to commits that were rebased, squashed or merged since."""

from collections import defaultdict

from skillreview.formats import record as record_format
from skillreview.jobs.sync.run import SyncRun
from skillreview.library.snapshot import Revision
from skillreview.models import Origin, Round, State


def follow(run: SyncRun) -> None:
    """Finds the commits that now hold the edits of decided rounds whose own commits are gone."""
    rounds = run.repository.rounds
    loose = rounds.exclude(verdict="").exclude(origin=Origin.COMMIT, is_current=True)
    by_skill: dict[int, list[Round]] = defaultdict(list)
    for round in loose.order_by("created_at", "id").defer("record_data"):
        if round.skill_id in run.touched_skills:
            by_skill[round.skill_id].append(round)
    for round in rounds.exclude(covered_by="").only("skill"):
        if round.skill_id in run.touched_skills:
            rounds.filter(pk=round.pk).update(covered_by="")
    undone: dict[int, list[Round]] = defaultdict(list)
    for round in rounds.filter(verdict="revert", origin=Origin.COMMIT, is_current=True).defer(
        "record_data"
    ):
        if round.skill_id in run.touched_skills:
            undone[round.skill_id].append(round)
    for skill in by_skill.keys() | undone.keys():
        decided = by_skill[skill]
        undecided = rounds.filter(skill=skill, origin=Origin.COMMIT, is_current=True, verdict="")
        candidates = list(undecided.exclude(state=State.LANDING).in_order())
        for round in list(decided):
            if twin := _find_twin(run, round, candidates):
                candidates.remove(twin)
                decided.remove(round)
                _take_place_of(run, round, twin)
        for candidate in candidates if decided or undone[skill] else ():
            if keys := _covering_rounds(run, candidate, decided, undone[skill]):
                rounds.filter(pk=candidate.pk).update(covered_by=" ".join(keys))


def _comes_before_decision(run: SyncRun, candidate: Round, decided: Round) -> bool:
    """An edit that is made again after its record was written is a new round."""
    return Revision(run.objects, candidate.base).entry(record_format.path_of(decided.key)) is None


def _find_twin(run: SyncRun, decided: Round, candidates: list[Round]) -> Round | None:
    twins = [c for c in candidates if (c.commit, c.base) == (decided.commit, decided.base)] or [
        c for c in candidates if c.edit == decided.edit and _comes_before_decision(run, c, decided)
    ]
    is_on_own_branch = decided.origin == Origin.BRANCH and decided.branch != run.branch
    return next(
        (twin for twin in twins if not is_on_own_branch or twin.branch == decided.branch), None
    )


def _take_place_of(run: SyncRun, decided: Round, twin: Round) -> None:
    fields = ("branch", "commit", "base", "folder", "folder_before", "position", "added", "removed")
    place = {field: getattr(twin, field) for field in fields}
    run.links_may_differ |= decided.first_commit != twin.commit and decided.source not in (
        "submitted",
        "run",
    )
    twin.delete()
    Round.objects.filter(pk=decided.pk).update(
        origin=Origin.COMMIT, is_current=True, covers={}, **place
    )


def _covering_rounds(
    run: SyncRun, candidate: Round, decided: list[Round], undone: list[Round]
) -> list[str]:
    """The decided rounds that account for all of a commit: a merged branch's, or a squash's."""
    for round in decided:
        if round.branch not in (run.branch, candidate.branch):
            continue
        was_rebased = candidate.edit in round.covers.values() and _comes_before_decision(
            run, candidate, round
        )
        if candidate.commit not in round.covers and was_rebased:
            others = {
                commit: edit for commit, edit in round.covers.items() if edit != candidate.edit
            }
            round.covers = others | {candidate.commit: candidate.edit}
            round.save(update_fields=["covers"])
        if candidate.commit in round.covers:
            return [round.key]
    steps: dict[str, list[tuple[str, Round]]] = defaultdict(list)
    for round in decided:
        record = round.stored_record
        if (
            record
            and round.branch == candidate.branch
            and _comes_before_decision(run, candidate, round)
        ):
            for change in filter(None, [record.digests, *(d.undoing for d in record.decisions)]):
                steps[change.before.key].append((change.after.key, round))
    # Where only a revert was squashed, the round's own commit is still there.
    for round in undone:
        path = record_format.path_of(round.key)
        old, new = (
            Revision(run.objects, id).entry(path) for id in (candidate.base, candidate.commit)
        )
        if (
            old != new
            and round.stored_record
            and (undoing := round.stored_record.decisions[-1].undoing)
        ):
            steps[undoing.before.key].append((undoing.after.key, round))
    if not steps:
        return []
    start = Revision(run.objects, candidate.base).skill(candidate.folder_before).digests.key
    goal = Revision(run.objects, candidate.commit).skill(candidate.folder).digests.key
    # `unpaid` holds reverted rounds whose edit is on the path while their undoing is not.
    paths: list[tuple[str, frozenset[str], list[str]]] = [(start, frozenset(), [])]
    visited = set()
    for digest, unpaid, keys in paths:
        if digest == goal and not unpaid:
            return sorted(set(keys))
        if (digest, unpaid) not in visited:
            visited.add((digest, unpaid))
            for following, round in steps[digest]:
                toggled = (
                    {round.key} if round.verdict == "revert" and round not in undone else set()
                )
                paths.append((following, unpaid ^ toggled, [*keys, round.key]))
    return []
