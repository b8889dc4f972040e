"""Decisions, read back from their records, and matched to commits that may have been rewritten."""

from collections import defaultdict

from skillreview.formats import record as record_format
from skillreview.formats.record import Record
from skillreview.formats.text import decode
from skillreview.jobs.sync.run import SyncRun, batches
from skillreview.library.snapshot import Revision
from skillreview.messages import Problem, Unreadable, say
from skillreview.models import DecisionRow, Origin, Round, State


def store(run: SyncRun) -> None:
    rounds = run.repository.rounds
    known = dict(rounds.exclude(record_blob="").values_list("key", "record_blob"))
    problems: list[Problem] = []
    on_side = rounds.filter(origin=Origin.COMMIT, is_current=True).exclude(branch=run.branch)
    holders = dict(on_side.values_list("key", "branch"))
    for key, blobs in _record_files(run).items():
        if (
            run.branch not in blobs
            and rounds.filter(key=key, origin=Origin.COMMIT, is_current=True).exists()
        ):
            # A decision on one branch says nothing about the same commit on another.
            branch = holders.get(key, run.branch)
        else:
            branch = next(iter(blobs)) if holders.get(key) not in blobs else holders[key]
        if branch not in blobs:
            continue
        if known.pop(key, None) != blobs[branch] and (
            record := _read(run, key, blobs[branch], problems)
        ):
            _attach(run, record, blobs[branch], branch)
    for keys in batches(list(known)):
        rounds.filter(key__in=keys).update(
            record_blob="", record_data=None, verdict="", was_kept=False
        )
        run.repository.decisions.filter(round__key__in=keys).delete()
        run.touched_skills.update(rounds.filter(key__in=keys).values_list("skill", flat=True))
    run.replace_problems({"records": problems})
    # Once its record is on the chosen branch, a round is decided there from now on.
    for round in rounds.exclude(record_blob="").exclude(branch=run.branch).only("key", "skill"):
        if record_format.path_of(round.key) in run.files:
            rounds.filter(pk=round.pk).update(branch=run.branch)
            run.touched_skills.add(round.skill_id)


def _record_files(run: SyncRun) -> dict[str, dict[str, str]]:
    """For each round, the blob of its record on each branch, the chosen one first."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for branch, tip in (run.tips | run.opened).items():
        for name, entry in Revision(run.objects, tip).files(record_format.FOLDER).items():
            if name.endswith(".json") and entry.is_file:
                found[name.removesuffix(".json")][branch] = entry.id
    return found


def _read(run: SyncRun, key: str, blob: str, problems: list[Problem]) -> Record | None:
    try:
        record = record_format.read(decode(run.objects.read(blob)))
        if record.id != key:
            raise Unreadable(say("Its name does not match its id, %(id)s.", id=record.id))
    except Unreadable as error:
        problems.append(error.problem(record_format.path_of(key)))
        return None
    return record


def _attach(run: SyncRun, record: Record, blob: str, branch: str) -> None:
    round = run.repository.rounds.filter(key=record.id).first() or Round(
        repository=run.repository,
        key=record.id,
        skill_id=run.skill_id(record.skill),
        origin=Origin.BRANCH if record.origin == "branch" else Origin.COMMIT,
        state=State.STALE,
        is_current=False,
        branch=branch,
        commit=record.commit,
        first_commit=record.commit,
        base=record.base,
        covers=record.covers,
        folder=record.skill,
        folder_before=record.skill_before,
        edit=record.edit,
        subject=record.subject,
        author=record.author,
        created_at=record.created_at,
    )
    if round.origin == Origin.SUBMIT:  # it has landed, and is a commit like any other now
        round.origin, round.is_current, round.branch = Origin.COMMIT, False, branch
        round.commit, round.base = record.commit, record.base
        round.folder, round.folder_before = record.skill, record.skill_before
    round.source, round.problem = record.source, record.problem
    round.set_hypothesis(record.hypothesis)
    round.record_data, round.record_blob = record.model_dump(mode="json"), blob
    round.verdict = record.decisions[-1].verdict if record.decisions else ""
    round.is_dismissed = False
    if round.votes is None:
        round.set_evidence(
            record.decisions[-1].votes if record.decisions else None, record.dimensions
        )
    if record.decisions and (panel := record.decisions[-1].panel):
        round.set_panel(panel)
    if record.decisions and (evals := record.decisions[-1].evals):
        round.set_evals(evals)
    if record.decisions and (measure := record.decisions[-1].measure):
        round.set_measure(measure)
    round.was_kept = any(decision.verdict == "keep" for decision in record.decisions)
    round.save()
    if record.decisions:
        DecisionRow.of(round, record).save()
    run.touched_skills.add(round.skill_id)


def follow_rewritten_history(run: SyncRun) -> None:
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
