"""Finds results logs wherever optimisers leave them, and reads their rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import NamedTuple

from skillreview import limits
from skillreview.formats import layout, results_log
from skillreview.formats.results_log import Kind, Row
from skillreview.formats.text import decode, printable
from skillreview.jobs.sync.run import SyncRun
from skillreview.library.disk import read_file
from skillreview.library.snapshot import digest
from skillreview.messages import Problem, Unreadable, say

MOST_FAULTS_LISTED = 50


class LoggedRow(NamedTuple):
    file: str
    row: Row
    identity: str  # the same for the same row in another copy of the log


def find(
    run: SyncRun, deleted: dict[str, list[str]], problems: list[Problem]
) -> dict[str, list[bytes]]:
    """Each log's versions: on the branches, in the checkout, or else from before its deletion."""
    blobs = [
        (path, e.id) for path, e in run.files.items() if e.is_file and layout.is_results_log(path)
    ]
    for branch in sorted(run.tips.keys() - {run.branch}):
        changes = run.mirror.compare(run.tip, run.tips[branch])
        blobs += [
            (c.path, c.new.id)
            for c in changes
            if c.new and c.new.is_file and layout.is_results_log(c.path)
        ]
    at_hand = {path for path, _ in blobs}.union(run.seen.local_logs)
    blobs += [(path, blob) for path, (_, blob) in deleted.items() if path not in at_hand]
    versions: dict[str, list[bytes]] = defaultdict(list)
    for path, blob in [*dict.fromkeys(blobs), *((path, "") for path in run.seen.local_logs)]:
        known = versions[printable(path)]
        try:
            local = run.repository.user_repository.path / path
            data = (
                run.objects.read(blob, limits.LOG_BYTES)
                if blob
                else read_file(local, limits.LOG_BYTES)
            )
        except Unreadable as error:
            problems.append(error.problem(path))
            continue
        # Logs grow at the end, so the longer version nearly always holds the shorter.
        if not any(version.startswith(data) for version in known):
            known[:] = [*(version for version in known if not data.startswith(version)), data]
    return versions


def stamps(versions: dict[str, list[bytes]]) -> dict[str, list[str]]:
    return {path: [_stamp(data) for data in each] for path, each in versions.items()}


def _stamp(data: bytes) -> str:
    return f"{len(data)} {sha256(data).hexdigest()}"


def appended_rows(
    versions: dict[str, list[bytes]], before: dict[str, list[str]]
) -> list[LoggedRow] | None:
    """The rows added since the stamps were taken, or None if anything else has changed."""
    now = stamps(versions)
    if now.keys() != before.keys():
        return None
    known_lines = {}
    for path in (path for path in now if now[path] != before[path]):
        if not len(now[path]) == len(before[path]) == 1:
            return None
        known = versions[path][0][: int(before[path][0].split()[0])]
        if _stamp(known) != before[path][0] or not known.endswith(b"\n"):
            return None
        known_lines[path] = known.count(b"\n")
    problems: list[Problem] = []
    found = list(rows({path: versions[path] for path in known_lines}, problems, known_lines))
    return None if problems else found


def rows(
    versions: dict[str, list[bytes]], problems: list[Problem], known_lines: Mapping[str, int] = {}
) -> Iterator[LoggedRow]:
    seen: set[str] = set()
    for path in sorted(versions):
        faults: dict[tuple[int | None, str], Unreadable] = {}
        for data in versions[path]:
            try:
                log = results_log.read(decode(data).replace("\0", ""), known_lines.get(path, 0))
            except Unreadable as error:
                log = results_log.Log([], [error])
            faults |= {(fault.line, str(fault)): fault for fault in log.faults + log.losses}
            repeats: Counter[str] = Counter()
            for row in log.rows:
                place = path if row.kind is Kind.EVAL or not row.skill else ""
                cells = (
                    place,
                    row.time_text,
                    row.commit,
                    row.skill,
                    row.case,
                    row.status,
                    row.note,
                )
                text = "\t".join(cells) + f"\t{row.new_score}\t{row.tally}"
                repeats[text] += 1
                if (identity := digest(text, str(repeats[text]))[:24]) not in seen:
                    seen.add(identity)
                    yield LoggedRow(path, row, identity)
        problems += listed(list(faults.values()), path)


def listed(faults: list[Unreadable], path: str) -> list[Problem]:
    problems = [fault.problem(path) for fault in faults[:MOST_FAULTS_LISTED]]
    more = len(faults) - MOST_FAULTS_LISTED
    rest = Problem(path, None, say("More rows could not be read: %(count)s.", count=more))
    return problems + [rest] * (more > 0)
