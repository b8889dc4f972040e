"""The skills at the tip, with their static scores."""

from typing import NamedTuple

from django.db.models import QuerySet

from skillreview.decisions.bookkeeping import version_of
from skillreview.formats import layout
from skillreview.formats.text import printable
from skillreview.jobs.sync.run import SyncRun, batches
from skillreview.library import evidence, survey
from skillreview.library.exam import Exam
from skillreview.library.snapshot import Snapshot
from skillreview.messages import Problem, say
from skillreview.method.static import assess
from skillreview.models import Chained, Grading, ModelScore, Skill, StoredProblem
from skillreview.models.inserts import ROWS_IN_AN_INSERT
from skillreview.vcs.objects import LINK

_INDEXED = ["name", "description", "version", "is_present", "fingerprint", "runtime_ties"]
_INDEXED += [
    "score_key",
    "size",
    "case_count",
    "trigger_count",
    "digest",
    "grading",
    *Skill.RANKING,
]


class Survey(NamedTuple):
    changed: list[Skill]
    gone: list[str]
    problems: dict[str, list[Problem]]
    chained: dict[str, set[str]]


def read(run: SyncRun) -> Survey:
    known = dict(run.repository.skills.filter(is_present=True).values_list("path", "fingerprint"))
    links = {
        path: run.objects.read(entry.id).decode(errors="replace")
        for path, entry in run.files.items()
        if entry.mode == LINK
    }
    problems = {"paths": list(survey.link_problems(links))}
    found = survey.find_skills(p for p in run.files if not (p in links and layout.is_skill_file(p)))
    changed = []
    for folder, skill in found.items():
        if printable(folder) != folder:
            problems["paths"].append(
                Problem(folder, None, say("Its name is not UTF-8. Rename it."))
            )
            continue
        run.present.add(folder)
        listing = {path: run.files[layout.join(folder, path)] for path in skill.files}
        snapshot = Snapshot(run.objects, folder, listing)
        if known.get(folder) != _fingerprint(run, snapshot):
            changed.append((folder, listing))
    rows, chained = [], {}
    for done, (folder, listing) in enumerate(changed):
        run.progress(say("Scoring skills"), done, len(changed))
        exam = Exam(Snapshot(run.objects, folder, listing))  # one at a time, as each keeps its text
        row, problems[f"skill:{folder}"] = _score(run, exam)
        chained[folder] = exam.chained
        rows.append(row)
    gone = [path for path in known if path not in run.present]
    return Survey(rows, gone, problems | {f"skill:{path}": [] for path in gone}, chained)


def _fingerprint(run: SyncRun, snapshot: Snapshot) -> str:
    return f"{run.rubric.version}:{snapshot.fingerprint}"


def _score(run: SyncRun, exam: Exam) -> tuple[Skill, list[Problem]]:
    snapshot, folder = exam.skill, exam.skill.folder
    row = Skill(
        repository=run.repository,
        path=folder,
        name=run.repository.name if folder == layout.ROOT else layout.split(folder)[1],
        version=str(version_of(snapshot) or ""),
        is_present=True,
        fingerprint=_fingerprint(run, snapshot),
    )
    text, problems = snapshot.reading()
    problems += exam.problems
    if exam.cases:
        row.case_count, row.digest = len(exam.cases), snapshot.digests.key
        row.trigger_count = sum(case.source == "routing" for case in exam.cases.values())
        stored = run.lifts.get(row.digest)
        row.performance = stored.lift.score if stored else None
        if any(sitting.is_free for sitting in exam.sittings(snapshot)):
            row.grading = Grading.DUE
    if text is not None:
        assessment = assess(text, run.rubric)
        row.name = " ".join(assessment.name.split())[:100] or row.name
        row.description = assessment.description[:1024]
        row.rank_by(assessment.scores, run.rubric)
        row.score_key, row.size = evidence.score_key(snapshot), len(text.text.encode())
        row.runtime_ties = len(assessment.runtime_ties)
    return row, problems


def store(run: SyncRun, found: Survey) -> None:
    names = dict(run.repository.skills.filter(is_present=True).values_list("path", "name"))
    if found.gone or any(names.get(row.path) != row.name for row in found.changed):
        run.links_may_differ = run.skills_differ = True
    for rows in batches(found.changed):
        newest = {
            s.key: s for s in ModelScore.objects.filter(key__in=[row.score_key for row in rows])
        }
        for row in rows:
            if score := newest.get(row.score_key):
                row.rank_by(score.scores, run.rubric, score.model)
    Skill.objects.bulk_create(
        found.changed,
        update_conflicts=True,
        unique_fields=["repository", "path"],
        update_fields=_INDEXED,
        batch_size=ROWS_IN_AN_INSERT,
    )
    run.skill_ids |= {row.path: row.pk for row in found.changed}
    for paths in batches(found.gone):
        run.repository.skills.filter(path__in=paths).update(is_present=False, scores="")
    if run.repository.rubric != run.rubric.version:
        run.repository.rounds.filter(is_scored=True).update(
            is_scored=False, static_before=None, static_after=None
        )
        run.repository.update(rubric=run.rubric.version)
    _store_chains(run, found)
    run.replace_problems(found.problems)


def _store_chains(run: SyncRun, found: Survey) -> None:
    """A change to a skill also puts its callers' chains out of date."""
    repository = run.repository
    for paths in batches([*found.chained, *found.gone]):
        repository.chained.filter(caller__in=paths).delete()
        callers = repository.chained.filter(folder__in=paths).values("caller")
        repository.skills.filter(path__in=callers, grading=Grading.DONE).update(grading=Grading.DUE)
    Chained.objects.bulk_create(
        (
            Chained(repository=repository, caller=caller, folder=folder)
            for caller, folders in found.chained.items()
            for folder in folders
        ),
        batch_size=ROWS_IN_AN_INSERT,
    )


def apply_excludes(run: SyncRun) -> None:
    """Excluded skills stay indexed, so that a setting never changes a digest or a round's id."""
    _mark_excluded(run.repository.skills.all(), "path", run.repository.excludes)
    _mark_excluded(run.repository.problems.all(), "file", run.repository.excludes)


def _mark_excluded(
    rows: QuerySet[Skill] | QuerySet[StoredProblem], field: str, patterns: list[str]
) -> None:
    rows.filter(is_excluded=True).update(is_excluded=False)
    if patterns:
        ids = [
            id for id, path in rows.values_list("id", field) if layout.is_excluded(path, patterns)
        ]
        for batch in batches(ids):
            rows.filter(id__in=batch).update(is_excluded=True)
