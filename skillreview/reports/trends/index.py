"""The facts in a repository's index, each read in one narrow query."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime, time, tzinfo
from itertools import starmap
from typing import Any

from django.db import connection
from django.db.models import Count, F, Q, QuerySet, Sum, TextField
from django.db.models.functions import Cast, Concat
from django.utils import timezone
from django.utils.translation import gettext as _

from skillreview.formats.log_cells import is_dry_run, outcome
from skillreview.formats.results_log import Kind
from skillreview.library import team_rubric
from skillreview.library.snapshot import Revision
from skillreview.method.optimising import ROUNDS_WITHOUT_GAIN
from skillreview.models import (
    Call,
    DecisionRow,
    Issue,
    LogRow,
    ModelScore,
    Origin,
    Repository,
    Round,
    Stage,
    State,
)
from skillreview.models.round import MAY_HAVE_ISSUES
from skillreview.reports import board
from skillreview.reports.ledger import rows_with
from skillreview.reports.lookup import about
from skillreview.reports.overwriting import overwritten, reverted_in_name, reverts_by_hand
from skillreview.reports.trends import steps
from skillreview.reports.trends.facts import (
    Cost,
    DecisionFact,
    EvalFact,
    Facts,
    IssueFact,
    LogCount,
    LogFact,
    RoundFact,
    Scope,
    SkillFact,
    Step,
)

_SPENT = {
    "count": Count("id"),
    "tokens": Sum(
        F("input_tokens") + F("cache_write_tokens") + F("cache_read_tokens") + F("output_tokens")
    ),
    "cost": Sum("dollars"),
    "unpriced": Count("id", filter=Q(dollars=None)),
}
_STEP = (
    "skill",
    "subject",
    "created_at",
    "key",
    "state",
    "static_after",
    "static_before",
    "score_key",
)


def facts_of(repository: Repository, scope: Scope) -> Facts:
    skills = repository.skills.filter(is_excluded=False)
    of_skills = Q(skill__is_excluded=False) if repository.excludes else Q()
    own = Q(repository=repository) & of_skills
    if scope.skills is not None:
        skills = repository.skills.filter(id__in=scope.skills)
        # Told of the repository too, SQLite would go through all of its rows.
        own = of_skills = Q(skill__in=scope.skills)
    rounds = counted(Round.objects.filter(own, _within("created_at", scope)))
    log_rows = LogRow.objects.filter(own, _within("time", scope, UTC))
    calls = Call.objects.filter(of_skills, _within("started_at", scope), repository=repository)
    decisions = DecisionRow.objects.filter(_within("at", scope), repository=repository)
    if of_skills:
        decisions = decisions.filter(round__in=Round.objects.filter(own))
    issues = board.Filters().issues(repository)
    issues = issues if scope.skills is None else issues.filter(about(skills))
    problems = repository.problems.filter(is_excluded=False, scope__in=["logs", "records"])

    known = _plain(SkillFact, skills.values_list(*SkillFact._fields))
    logged = log_rows.exclude(kind=Kind.EVAL)
    counts, found = _log_counts(logged), _steps(rounds, logged, scope, len(known) == 1)
    return Facts(
        title=_title(repository, scope, known),
        scope=scope,
        skills={skill.id: skill for skill in known},
        log=_log(logged, counts),
        log_counts=counts,
        evals=_evals(log_rows.filter(kind=Kind.EVAL)),
        steps=found[-(scope.most_rows or len(found)) :],
        has_earlier_steps=scope.most_rows is not None and len(found) > scope.most_rows,
        static_points=100 - team_rubric.current().weights[8],
        static_today=_static_today(repository, known[0])
        if len(known) == 1 and not scope.until
        else None,
        unscored=rounds.filter(is_scored=False).count(),  # first, as scoring may be going on
        rounds=_rounds(rounds, _stands_despite_state(repository, rounds)),
        fixing=_fixing(rounds),
        decisions=list(map(DecisionFact._make, decisions.values_list(*DecisionFact._fields))),
        costs=_costs(rounds.filter(state=State.KEPT)) if calls.exists() else [],
        spent=Cost("", "", "", *calls.aggregate(**_SPENT).values()),
        issues=_plain(IssueFact, _once(issues).values_list("stage", "day", "fixed_day")),
        problems=[stored.problem for stored in problems] if scope.skills is None else [],
    )


def _once(issues: QuerySet[Issue]) -> QuerySet[Issue]:
    """One that was moved counts with the skill that took it over."""
    both = Concat(Cast("stored", TextField()), Cast("pending", TextField()))
    return issues.alias(both=both).exclude(stage=Stage.WONTFIX, both__contains='"moved_to"')


def _static_today(repository: Repository, skill: SkillFact) -> float | None:
    with repository.mirror.objects() as objects:
        found = Revision(objects, repository.tip).skill(skill.path).assessment()
    return team_rubric.current().total(found.scores).points if found else None


def _title(repository: Repository, scope: Scope, skills: list[SkillFact]) -> str:
    if not scope.skills:
        return repository.name
    return skills[0].name if len(skills) == 1 else f"{repository.name} · {', '.join(scope.names)}"


def _plain[T](fact: Callable[..., T], columns: QuerySet[Any, Any]) -> list[T]:
    """For text and numbers. Django's conversion of each row takes as long as the query."""
    with connection.cursor() as cursor:
        cursor.execute(*columns.query.sql_with_params())
        return list(starmap(fact, cursor.fetchall()))


def _log_counts(logged: QuerySet[LogRow]) -> list[LogCount]:
    own = logged.filter(is_copy=False).order_by()
    kinds = own.values_list("kind", "status", "dimension_tags", "mode")
    return _plain(LogCount, kinds.annotate(Count("id")))


def _evals(rows: QuerySet[LogRow]) -> list[EvalFact]:
    columns = ("skill", "case", "case_type", "version", "time", "status", "mode", "is_flaky")
    return list(map(EvalFact._make, rows.values_list(*columns)))


def _costs(kept: QuerySet[Round]) -> list[Cost]:
    by_round = Call.objects.filter(round__in=kept).values_list(
        "round__key", "round__skill", "round__subject"
    )
    return list(map(Cost._make, by_round.annotate(**_SPENT).order_by("-round__position")))


def _fixing(rounds: QuerySet[Round]) -> set[int]:
    # Naming the states lets SQLite use the small index.
    graded = rounds.filter(MAY_HAVE_ISSUES, state__in=State.values).values_list("id", "evals_data")
    return {id for id, evals in graded if evals and evals["counts"].get("fixed")}


def _log(logged: QuerySet[LogRow], counts: list[LogCount]) -> list[LogFact]:
    """The rows of other skills can show neither a gain nor a run of reverts."""
    reverts = {each.status for each in counts if outcome(each.status) == "revert"}
    reverted = (
        logged.filter(is_copy=False, kind=Kind.ROUND, status__in=reverts).order_by().values("skill")
    )
    stuck = (
        reverted.annotate(count=Count("id")).filter(count__gte=ROUNDS_WITHOUT_GAIN).values("skill")
    )
    scored = logged.filter(new_score__isnull=False).order_by().values("skill")
    ids = {*stuck.values_list("skill", flat=True), *scored.values_list("skill", flat=True)}
    columns = ("skill", "file", "kind", "status", "old_score", "new_score", "mode")
    rows: Iterable[Any] = rows_with(logged.values_list(*columns), "skill", sorted(ids - {None}))
    return list(map(LogFact._make, rows))


def counted(rounds: QuerySet[Round]) -> QuerySet[Round]:
    """A stale commit was rebased, and a covered one was decided as part of another round."""
    return rounds.filter(~Q(state=State.STALE) | Q(origin=Origin.SUBMIT), covered_by="").exclude(
        origin=Origin.LOG
    )


def _within(field: str, scope: Scope, zone: tzinfo | None = None) -> Q:
    zone = zone or timezone.get_current_timezone()
    bounds = (("gte", scope.since, time.min), ("lte", scope.until, time.max))
    return Q(
        **{
            f"{field}__{test}": datetime.combine(day, edge, zone)
            for test, day, edge in bounds
            if day
        }
    )


def _stands_despite_state(repository: Repository, rounds: QuerySet[Round]) -> dict[int, bool]:
    """A conflict that was settled by hand may overwrite a round, or revert one in name only."""
    by_hand = rounds.filter(landings__in=reverts_by_hand(repository)).values_list("id", flat=True)
    return dict.fromkeys(overwritten(repository, rounds), False) | dict.fromkeys(
        reverted_in_name(repository, list(by_hand)), True
    )


def _rounds(rounds: QuerySet[Round], stands: dict[int, bool]) -> list[RoundFact]:
    derived: dict[str, Any] = {
        "stands": ~Q(origin=Origin.SUBMIT) & ~Q(state=State.REVERTED),
        "gain": F("static_after") - F("static_before"),
        "growth": F("added") - F("removed"),
        "is_advised": Q(advice="keep"),
        "time": Cast("created_at", TextField()),
    }
    stored = ("id", "skill", "state", "source", "dimension_tags", "was_kept")
    columns = rounds.annotate(**derived).order_by("position", "id").values_list(*stored, *derived)
    found = _plain(RoundFact, columns)
    if not stands:
        return found
    return [each._replace(stands=stands[each.id]) if each.id in stands else each for each in found]


def _steps(
    rounds: QuerySet[Round], logged: QuerySet[LogRow], scope: Scope, is_one_skill: bool
) -> list[Step]:
    most = scope.most_rows and scope.most_rows + 1
    scored = logged.filter(new_score__isnull=False).order_by(
        F("time").desc(nulls_last=True), "-line"
    )
    columns = (
        "file",
        "line",
        "skill",
        "note",
        "time",
        "round",
        "round__key",
        "round__state",
        "round__origin",
        "new_score",
        "max_score",
        "mode",
        "status",
    )
    log_rows = sorted(
        scored.values_list(*columns, named=True)[:most], key=lambda row: (row.file, row.line)
    )
    latest = list(rounds.order_by("-position", "-id").values_list(*_STEP, named=True)[:most])[::-1]
    keys = {row.round__key for row in log_rows if row.round__origin not in (None, Origin.LOG)} - {
        row.key for row in latest
    }
    earlier: Iterable[Any] = rows_with(rounds.values_list(*_STEP, named=True), "key", list(keys))
    rows = [*earlier, *latest]
    rubric = team_rubric.current()
    models = (
        {
            score.key: score
            for score in rows_with(ModelScore.objects.all(), "key", [row.score_key for row in rows])
        }
        if ModelScore.objects.exists()
        else {}
    )
    own = [
        Step(
            row.skill,
            row.subject,
            row.created_at,
            row.key,
            row.state,
            row.static_after,
            rubric.total(score.scores).points if (score := models.get(row.score_key)) else None,
            score.model if score else "",
            static_before=row.static_before,
        )
        for row in rows
    ]
    imported = [
        Step(
            row.skill,
            row.note,
            row.time,
            row.round__key or "",
            row.round__state if row.round__origin not in (None, Origin.LOG) else "",
            imported=row.new_score,
            imported_of=row.max_score,
            is_dry_run=is_dry_run(row.mode),
            logged=row.status,
            place=f"{row.file}:{row.line}",
            file=row.file,
        )
        for row in log_rows
    ]
    found = steps.merged(own, imported)
    first = next(
        (place for place, step in enumerate(found) if latest and step.round == latest[0].key), None
    )
    if is_one_skill and first is not None and latest[0].static_before is not None:
        found.insert(
            first,
            Step(latest[0].skill, _("Before these rounds"), None, static=latest[0].static_before),
        )
    return found
