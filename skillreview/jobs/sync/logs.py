"""Ties the rows of results logs to rounds and skills."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Q

from skillreview.formats import layout, log_cells
from skillreview.formats.log_cells import Dimension
from skillreview.formats.record import Votes
from skillreview.formats.results_log import Kind
from skillreview.jobs.sync import log_files
from skillreview.jobs.sync.commits import dimensions_in, source_of
from skillreview.jobs.sync.log_files import LoggedRow
from skillreview.jobs.sync.run import SyncRun, batches, round_key
from skillreview.jobs.sync.skill_names import SkillNames
from skillreview.library.snapshot import digest
from skillreview.messages import Problem
from skillreview.models import LogRow, Origin, Round, Source, State
from skillreview.models.inserts import ROWS_IN_AN_INSERT
from skillreview.models.round import BATCH

SHORTEST_HASH = 6
LONGEST_TITLE = 160

_EVIDENCE = ["source", "votes", "advice", "dimensions", "dimension_tags"]


class Link(NamedTuple):
    logged: LoggedRow
    skill: int
    round: str  # its key; empty for a score or an eval result
    is_copy: bool = False


class _Candidate(NamedTuple):
    hash: str
    key: str
    skill: int
    is_current: bool


def store(run: SyncRun, newly_deleted: dict[str, tuple[str, str]]) -> None:
    repository = run.repository
    deleted = repository.deleted_logs | {path: list(last) for path, last in newly_deleted.items()}
    deleted = {path: last for path, last in deleted.items() if run.objects.has_commit(last[0])}
    problems: list[Problem] = []
    versions = log_files.find(run, deleted, problems)
    may_append = not (problems or run.links_may_differ or _may_name_new_commits(run))
    appended = log_files.appended_rows(versions, repository.log_stamps) if may_append else None
    if appended is None or not _append(run, appended):
        links = _links(run, log_files.rows(versions, problems))
        _store_links(run, links, dict(repository.log_rows.values_list("key", "round__key")))
        run.replace_problems({"logs": problems})
    repository.update(log_stamps=log_files.stamps(versions), deleted_logs=deleted)


def _append(run: SyncRun, rows: list[LoggedRow]) -> bool:
    """The quick way, for new rows that have nothing to do with any stored one."""
    if not rows or len(rows) > BATCH:
        return not rows
    links = _links(run, rows)
    identities, rounds = [row.identity for row in rows], [link.round for link in links.values()]
    if run.repository.log_rows.filter(
        Q(identity__in=identities) | Q(round__key__in=rounds)
    ).exists():
        return False
    _store_links(run, links, {})
    return True


def _links(run: SyncRun, rows: Iterable[LoggedRow]) -> dict[str, Link]:
    matcher = _Matcher(run)
    return {_row_key(link): link for row in rows for link in matcher.links(row)}


def _may_name_new_commits(run: SyncRun) -> bool:
    """A row can be written before the commit that it names reaches a branch that we read."""
    new = {commit[:SHORTEST_HASH] for commit in run.new_commits}
    cells = run.repository.log_rows.filter(round__origin=Origin.LOG).values_list(
        "commit", flat=True
    )
    return any(hash[:SHORTEST_HASH] in new for cell in cells for hash in log_cells.hashes(cell))


class _Matcher:
    def __init__(self, run: SyncRun) -> None:
        self.run, self.names = run, SkillNames(run)
        self.by_hash: dict[str, list[_Candidate]] = defaultdict(list)
        rounds = run.repository.rounds.filter(origin=Origin.COMMIT)
        for key, skill, is_current, *hashes in rounds.values_list(
            "key", "skill", "is_current", "commit", "first_commit", "undone_by"
        ):
            for hash in set(hashes) - {""}:
                self.by_hash[hash[:SHORTEST_HASH]].append(_Candidate(hash, key, skill, is_current))

    def links(self, logged: LoggedRow) -> list[Link]:
        row = logged.row
        named = self.names.paths(row.skill, logged.file)
        hashes = log_cells.hashes(row.commit) if row.kind is Kind.ROUND else []
        rounds = [found for hash in hashes for found in self._rounds(hash, named)]
        if rounds:
            return [
                Link(logged, found.skill, found.key, place > 0)
                for place, found in enumerate(rounds)
            ]
        path = self.names.nearest(named, logged.file)
        skill = self.run.skill_id(path or row.skill or layout.split(logged.file)[0])
        return [Link(logged, skill, round_key(logged.identity) if row.kind is Kind.ROUND else "")]

    def _rounds(self, hash: str, named: set[str]) -> list[_Candidate]:
        found = [c for c in self.by_hash.get(hash[:SHORTEST_HASH], ()) if c.hash.startswith(hash)]
        if len({candidate.hash for candidate in found}) > 1:
            return []
        found = [candidate for candidate in found if candidate.is_current] or found
        # A name that matches no skill is a rename or a summary: the commit's own paths know better.
        skills = {self.run.skill_id(path) for path in named}
        return [candidate for candidate in found if not skills or candidate.skill in skills]


def _row_key(link: Link) -> str:
    logged, row = link.logged, link.logged.row
    place = (
        f"{logged.file}:{row.line} {link.skill} {link.round} {row.mode} {row.dimensions} "
        f"{row.old_score} {row.version} {row.case_type} {link.is_copy}"
    )
    return digest(logged.identity, place)[:24]


def _store_links(run: SyncRun, links: dict[str, Link], stored: dict[str, str]) -> None:
    """Replaces the stored rows, given with their rounds, by these."""
    repository = run.repository
    obsolete = [key for key in stored if key not in links]
    new = {key: link for key, link in links.items() if key not in stored}
    for keys in batches(obsolete):
        repository.log_rows.filter(key__in=keys).delete()
    affected = [*(stored[key] for key in obsolete), *(link.round for link in new.values())]
    by_round: dict[str, list[Link]] = {key: [] for key in affected if key}
    for link in links.values():
        if link.round in by_round:
            by_round[link.round].append(link)
    ids: dict[str, int] = {}
    for keys in batches(list(by_round)):
        rounds = {round.key: round for round in repository.rounds.filter(key__in=keys)}
        for key in keys:
            rounds[key] = _with_evidence(run, key, rounds.get(key), by_round[key])
        ids |= _save(list(rounds.values()))
    LogRow.objects.bulk_create(
        (_log_row(run, key, link, ids.get(link.round)) for key, link in new.items()),
        batch_size=ROWS_IN_AN_INSERT,
    )
    if obsolete:
        repository.rounds.filter(origin=Origin.LOG, log_rows=None).delete()


def _save(rounds: list[Round]) -> dict[str, int]:
    # One upsert: Django's bulk_update builds a CASE for every value, which is slow.
    Round.objects.bulk_create(
        rounds,
        update_conflicts=True,
        unique_fields=["repository", "key"],
        update_fields=[*_EVIDENCE, "skill"],
        batch_size=ROWS_IN_AN_INSERT,
    )
    return {round.key: round.pk for round in rounds}


def _with_evidence(run: SyncRun, key: str, round: Round | None, links: list[Link]) -> Round:
    if round is None:
        row = links[0].logged.row
        title = row.note if len(row.note) <= LONGEST_TITLE else row.note[:LONGEST_TITLE] + "…"
        round = Round(
            repository=run.repository,
            key=key,
            origin=Origin.LOG,
            state=State.HISTORY,
            subject=title or row.status,
            created_at=row.time,
        )
    if round.origin == Origin.LOG and links:
        round.skill_id = links[0].skill
    record = round.stored_record
    votes = record.decisions[-1].votes if record and record.decisions else None
    if round.votes and round.votes["source"] == "supplied":
        votes = round.outside_votes
    dimensions: list[Dimension] = []
    for file, row, _ in (link.logged for link in links):
        dimensions += [dimension for dimension in row.dimensions if dimension not in dimensions]
        if row.tally:
            source = "sample" if row.mode == "sample" else "imported"
            votes = Votes(
                **row.tally._asdict(), source=source, mode=row.mode, file=file, line=row.line
            )
    round.source = (
        Source.OPTIMISER if links else record.source if record else source_of(round.subject)
    )
    round.set_evidence(
        votes, dimensions or (record.dimensions if record else dimensions_in(round.subject))
    )
    return round


def _log_row(run: SyncRun, key: str, link: Link, round: int | None) -> LogRow:
    row = link.logged.row
    return LogRow(
        repository_id=run.repository.pk,
        key=key,
        identity=link.logged.identity,
        skill_id=link.skill,
        round_id=round,
        file=link.logged.file,
        line=row.line,
        kind=row.kind,
        status=row.status,
        case=row.case,
        commit=row.commit,
        time=row.time,
        time_text=row.time_text,
        old_score=row.old_score,
        new_score=row.new_score,
        max_score=row.max_score,
        note=row.note,
        mode=row.mode,
        dimension_tags=log_cells.tags(row.dimensions),
        version=row.version,
        case_type=row.case_type,
        is_flaky=row.is_flaky,
        is_copy=link.is_copy,
    )
