"""Keeps the free results of waiting rounds and of skills up to date."""

import logging
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from skillreview.jobs.grading.free import run_free
from skillreview.library import team_rubric
from skillreview.library.exam import Exam, lift_pairs, sittings_of
from skillreview.method.lift import Lift
from skillreview.models import Grading, ModelScore, Origin, Repository, Round, Skill, State
from skillreview.models.locks import named_lock
from skillreview.models.repository import UNGRADED
from skillreview.reports import standings
from skillreview.reports.comparison import Comparison, beneath, of_round
from skillreview.reports.ledger import Ledger, Run
from skillreview.vcs.objects import Objects

logger = logging.getLogger(__name__)


def lock_name(repository: Repository) -> str:
    return f"grading-{repository.pk}"


def is_due(repository: Repository) -> bool:
    return any(rows.filter(UNGRADED).exists() for rows in (repository.rounds, repository.skills))


def grade_due(repository: Repository) -> None:
    """What a person asked for goes first, and then the rounds."""
    with named_lock(lock_name(repository)):
        unasked = repository.rounds.filter(grading=Grading.DUE)
        has_cases = Q(skill__case_count__gt=0) | Q(origin=Origin.SUBMIT)
        has_cases |= Q(folder_before__in=repository.chained.values("folder"))
        unasked.exclude(has_cases, state=State.REVIEW).update(grading=Grading.DONE)
        while True:
            repository.refresh_from_db()
            rounds, skills = repository.rounds.filter(UNGRADED), repository.skills.filter(UNGRADED)
            asked = {"grading": Grading.AGAIN}
            if not (
                _grade_next(repository, rounds.filter(**asked), grade_round)
                or _grade_next(repository, skills.filter(**asked), grade_skill)
                or _grade_next(repository, rounds, grade_round)
                or _grade_next(repository, skills, grade_skill)
            ):
                return


def _grade_next(repository: Repository, due: QuerySet[Any], grade: Callable[..., object]) -> bool:
    if (row := next(iter(due[:1]), None)) is None:
        return False
    same = type(row).objects.filter(pk=row.pk)
    same.update(grading=Grading.RUNNING)
    try:
        with repository.mirror.objects() as objects:
            grade(objects, row, again=row.grading == Grading.AGAIN)
    except Exception:  # its cases stay "not run", and Keep reports the cause
        logger.exception("Could not run the cases of %s", row)
    same.filter(grading=Grading.RUNNING).update(grading=Grading.DONE)
    return True


def grade_round(
    objects: Objects, round: Round, *, again: bool = False, repeats: int = 1
) -> Comparison | None:
    if (comparison := of_round(objects, round)) is None:
        return None
    run_free(round.repository, comparison.sittings, again=again, repeats=repeats)
    for to_round, to_release in beneath(objects, round):
        run_free(round.repository, [*to_round.sittings, *to_release.sittings])
    evals = comparison.evals
    with transaction.atomic():
        # A decided round keeps the evidence that it was decided on.
        if latest := Round.objects.filter(pk=round.pk, verdict="").first():
            before = latest.evals_data
            latest.set_evals(evals)
            if latest.evals_data != before:
                latest.save(update_fields=["evals_data", "is_blocked", "advice"])
                round.repository.announce_change()
    round.refresh_from_db(fields=["evals_data", "is_blocked", "advice"])
    return comparison


def grade_skill(objects: Objects, skill: Skill, *, again: bool = False) -> None:
    if not skill.is_present:
        return
    current, *earlier = (column.skill for column in standings.columns(objects, skill))
    exam = Exam(current)
    sittings = [*exam.sittings(current), *sittings_of(lift_pairs(exam))]
    sittings += [s for version in earlier for s in standings.earlier_sittings(exam, version)]
    run_free(skill.repository, sittings, again=again)
    store_failures(skill, exam, standings.runs(Ledger(skill.repository), exam))
    store_lift(skill, exam)


def store_failures(skill: Skill, exam: Exam, runs: list[Run]) -> int:
    count = len(standings.alarming(runs))
    if count or skill.failures:
        values = {"failures": count, "failures_digest": exam.skill.digests.key}
        if Skill.objects.filter(pk=skill.pk).exclude(**values).update(**values):
            skill.repository.announce_change()
    return count


def store_lift(skill: Skill, exam: Exam) -> Lift | None:
    found, static = standings.lift(Ledger(skill.repository), exam), exam.skill.assessment()
    if found.lift is None or static is None:
        return None
    with transaction.atomic():
        values = {"runner": found.runner, **found.lift._asdict()}
        skill.repository.lifts.update_or_create(digest=exam.skill.digests.key, defaults=values)
        skill.refresh_from_db()
        if skill.digest == exam.skill.digests.key and skill.performance != found.lift.score:
            skill.performance = found.lift.score
            score = ModelScore.objects.filter(key=skill.score_key).last()
            skill.rank_by(
                (score or static).scores, team_rubric.current(), score.model if score else ""
            )
            skill.save(update_fields=Skill.RANKING)
            skill.repository.announce_change()
    return found.lift
