"""The facts in a results log, with no repository."""

from collections import Counter
from collections.abc import Sequence
from datetime import date

from skillreview.formats.log_cells import is_dry_run, tags
from skillreview.formats.results_log import Kind, Log, Row
from skillreview.messages import Unreadable, say
from skillreview.reports.trends.facts import (
    EvalFact,
    Facts,
    LogCount,
    LogFact,
    Scope,
    SkillFact,
    SkillKey,
    Step,
)


def facts_of(log: Log, file: str, scope: Scope, names: Sequence[str]) -> Facts:
    if not log.rows:
        raise (
            log.faults[0]
            if log.faults
            else Unreadable(say("It has no rows, so there is nothing to report."))
        )
    if unknown := set(names) - {row.skill for row in log.rows}:
        raise Unreadable(say("No row names the skill %(skill)s.", skill=min(unknown)))
    rows = [row for row in log.rows if _is_within(row, scope) and (not names or row.skill in names)]
    skills: dict[SkillKey, SkillFact] = {
        row.skill: SkillFact(row.skill, row.skill or file, row.skill or file) for row in rows
    }
    rounds = [row for row in rows if row.kind is not Kind.EVAL]
    steps = [
        Step(
            row.skill,
            row.note,
            row.time,
            imported=row.new_score,
            imported_of=row.max_score,
            is_dry_run=is_dry_run(row.mode),
            logged=row.status,
            place=f"{file}:{row.line}",
            file=file,
        )
        for row in rounds[-(scope.most_rows or len(rounds)) :]
    ]
    return Facts(
        file,
        scope,
        skills,
        [
            LogFact(r.skill, file, r.kind, r.status, r.old_score, r.new_score, r.mode)
            for r in rounds
        ],
        [
            LogCount(*kind, count)
            for kind, count in Counter(
                (r.kind, r.status, tags(r.dimensions), r.mode) for r in rounds
            ).items()
        ],
        [
            EvalFact(r.skill, r.case, r.case_type, r.version, r.time, r.status, r.mode, r.is_flaky)
            for r in rows
            if r.kind is Kind.EVAL
        ],
        steps,
        has_earlier_steps=len(steps) < len(rounds),
        is_bare_log=True,
        problems=[fault.problem(file) for fault in log.faults + log.losses],
    )


def _is_within(row: Row, scope: Scope) -> bool:
    if not (scope.since or scope.until):
        return True
    return row.time is not None and (scope.since or date.min) <= row.time.date() <= (
        scope.until or date.max
    )
