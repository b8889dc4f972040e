"""Decisions, read back from their records."""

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
