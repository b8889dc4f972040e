"""Indexes the issue files, as committed or as they stand in the checkout."""

from collections.abc import Sequence
from typing import NamedTuple

from skillreview import limits
from skillreview.formats import issues, layout
from skillreview.formats.text import as_text, printable
from skillreview.jobs.sync.log_files import listed
from skillreview.jobs.sync.moves import Moves
from skillreview.jobs.sync.run import SyncRun, batches
from skillreview.jobs.sync.skill_names import SkillNames
from skillreview.library.disk import read_file
from skillreview.messages import Message, Problem, Unreadable, say
from skillreview.method.triage import RECURS, likeness, terms
from skillreview.models import Issue, Repository
from skillreview.models.inserts import ROWS_IN_AN_INSERT
from skillreview.models.issue import ABSENT, UNPUBLISHED, count_recurrence
from skillreview.vcs.process import to_text

_WAITING = ("pending", "superseded", "editors", "edited_at")
_COLUMNS = ["line", "skill_id", "stored", *_WAITING, *Issue.DERIVED]


class Reading(NamedTuple):
    lines: list[issues.Line] | None  # None where the file cannot be read
    problems: list[Problem]
    is_uncommitted: bool


def store(run: SyncRun) -> None:
    repository, known = run.repository, run.repository.issue_stamps
    blobs = {
        p: e.id
        for p, e in run.files.items()
        if layout.is_issue_file(p) and e.is_file and printable(p) == p
    }
    local = {
        p: s
        for p, s in run.seen.stamps.items()
        if layout.is_issue_file(p) and run.seen.checked_out == run.branch
    }
    stamps = {path: f"{blobs.get(path)} {local.get(path)}" for path in blobs.keys() | local.keys()}
    changed = {
        path
        for path in stamps.keys() | known.keys()
        if run.skills_differ or stamps.get(path) != known.get(path)
    }
    changed.update(repository.issues.filter(UNPUBLISHED).values_list("file", flat=True))
    if not changed:
        return
    readings = {path: _read(run, path, blobs.get(path), path in local) for path in sorted(changed)}
    names, subjects = SkillNames(run), set()
    _follow_skills(run)
    gone: list[Issue] = []
    created: list[Issue] = []
    for paths in batches(list(readings)):
        subjects |= _store(
            run, names, {path: readings[path].lines for path in paths}, gone, created
        )
    _tell_of_deleted(repository, [issue for issue in gone if issue.file not in stamps], created)
    for orphan in (issue for issue in gone if issue.pending):
        _rehome(repository, orphan, created)
    count_recurrence(repository, subjects)
    run.replace_problems({f"issues:{path}": reading.problems for path, reading in readings.items()})
    uncommitted = {path for path, reading in readings.items() if reading.is_uncommitted}
    repository.update(
        issue_stamps=stamps,
        uncommitted_issues=sorted(set(repository.uncommitted_issues) - changed | uncommitted),
    )


def _read(run: SyncRun, path: str, blob: str | None, is_local: bool) -> Reading:
    is_uncommitted, file = False, run.repository.user_repository.path / path
    try:
        data = run.objects.read(blob, limits.LOG_BYTES) if blob else None
        if is_local and file.is_file() and file.resolve() == file:
            committed, data = data, read_file(file, limits.LOG_BYTES)
            # Git may check a file out with other line ends.
            is_uncommitted = committed is None or committed.replace(b"\r\n", b"\n") != data.replace(
                b"\r\n", b"\n"
            )
        found = issues.read(to_text(data or b""), path)
    except Unreadable as error:
        return Reading(None, [error.problem(path)], is_uncommitted)
    return Reading(found.lines, listed(found.faults, path), is_uncommitted)


def _store(
    run: SyncRun,
    names: SkillNames,
    files: dict[str, list[issues.Line] | None],
    all_gone: list[Issue],
    created: list[Issue],
) -> set[int | str]:
    """Returns the subjects whose recurrence may have changed."""
    repository, subjects = run.repository, set()
    old = {
        (issue.file, issue.key): issue
        for issue in Issue.with_absent.filter(repository=repository, file__in=files)
    }
    changed = []
    for path, lines in files.items():
        for line, skill in zip(lines or (), _skills(run, names, path, lines or ()), strict=True):
            issue = old.pop((path, line.key), None) or Issue(
                repository=repository, file=path, key=line.key
            )
            if (
                issue.pk
                and not issue.pending
                and (issue.line, issue.stored, issue.skill_id) == (line.number, line.fields, skill)
            ):
                continue
            before = issue.subject, issue.symptom, issue.sightings
            issue.line, issue.stored, issue.skill_id = line.number, line.fields, skill
            _reconcile(repository, issue)
            if before != (issue.subject, issue.symptom, issue.sightings):
                subjects |= {before[0], issue.subject}
            changed.append(issue)
            created += [issue] * (issue.pk is None)
    Issue.objects.bulk_create(
        changed,
        update_conflicts=True,
        unique_fields=["repository", "file", "key"],
        update_fields=_COLUMNS,
        batch_size=ROWS_IN_AN_INSERT,
    )
    gone = [
        issue
        for issue in old.values()
        if issue.line > 0 and not (issue.pending and files[issue.file] is None)
    ]
    all_gone += gone
    for ids in batches([issue.pk for issue in gone if not issue.pending]):
        repository.issues.filter(id__in=ids).delete()
    return subjects | {issue.subject for issue in gone}


def _follow_skills(run: SyncRun) -> None:
    """An issue that has yet to land goes along with its skill's folder."""
    for issue in run.repository.issues.filter(line=0, skill__is_present=False).select_related(
        "skill"
    ):
        old = issue.skill.path if issue.skill else ""
        if (folder := Moves(run).path_today(old, 0)) in run.present:
            if issue.file == layout.join(old, layout.ISSUES):
                issue.file = layout.join(folder, layout.ISSUES)
            issue.skill_id = run.skill_id(folder)
            issue.save()


def _tell_of_deleted(repository: Repository, gone: list[Issue], created: list[Issue]) -> None:
    """Nobody reviews the deletion of a folder, so its open issues would go unseen."""
    moved = {(issue.day, issue.symptom) for issue in created} if gone else set()
    if lost := [i for i in gone if not i.is_finished and (i.day, i.symptom) not in moved]:
        worst = min(lost, key=lambda issue: issue.rank)
        message = say(
            "Unfinished issues left the board with their files: %(count)s. The most severe was "
            "“%(symptom)s”, in %(file)s. They return if you restore their files.",
            count=len(lost),
            symptom=worst.symptom[:80],
            file=worst.file,
        )
        _tell(repository, message)


def _rehome(repository: Repository, orphan: Issue, created: list[Issue]) -> None:
    """Its edits go to the same issue in a moved file, or to its line reworded."""

    def place(issue: Issue) -> tuple[object, ...]:
        return issue.file, issue.line, issue.stored.get("date"), issue.skill_id

    for issue in created:
        is_reworded = (
            place(issue) == place(orphan)
            and likeness(*(terms(as_text(each.stored.get("symptom"))) for each in (issue, orphan)))
            >= RECURS
        )
        if is_reworded or issue.stored == orphan.stored:
            for name in _WAITING:
                setattr(issue, name, getattr(orphan, name))
            _reconcile(repository, issue)
            issue.save()
            orphan.delete()
            return
    Issue.objects.filter(pk=orphan.pk).update(line=ABSENT)
    _tell(
        repository,
        say(
            "“%(symptom)s” has left %(file)s. Your change waits in case it returns: %(change)s",
            symptom=orphan.symptom[:80],
            file=orphan.file,
            change=as_text(orphan.pending),
        ),
    )


def _skills(
    run: SyncRun, names: SkillNames, path: str, lines: Sequence[issues.Line]
) -> list[int | None]:
    """In a skill's own file, a lone name that matches no skill is taken as its old name."""
    typed = [as_text(line.fields.get("skill")).strip() for line in lines]
    found = {name: names.nearest(names.paths(name, path), path) for name in set(typed)}
    holder = layout.owner(path, run.present)
    fallback = (
        holder if holder not in found.values() and list(found.values()).count(None) == 1 else None
    )
    return [run.skill_id(folder) if (folder := found[name] or fallback) else None for name in typed]


def _reconcile(repository: Repository, issue: Issue) -> None:
    """The file is the truth: an edit has landed, still waits, or has lost to someone else's."""
    stored = issue.stored
    landed = [name for name, value in issue.pending.items() if stored.get(name) == value]
    lost = [
        n
        for n in issue.pending
        if n not in landed and stored.get(n) not in issue.superseded.get(n, ())
    ]
    issue.withdraw([*landed, *lost])
    if lost:
        _tell(
            repository,
            say(
                "“%(symptom)s” was changed in %(file)s meanwhile, so your change to its "
                "%(names)s was taken back.",
                symptom=issue.symptom[:80],
                file=issue.file,
                names=", ".join(lost),
            ),
        )


def _tell(repository: Repository, message: Message) -> None:
    repository.update(board_notice=message)
