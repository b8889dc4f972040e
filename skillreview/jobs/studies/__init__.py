"""Runs one part of a study. The last part to finish asks for the conclusion."""

from django.db import transaction

from skillreview.actions.studies import task_for
from skillreview.jobs.asking.cases import sit_all
from skillreview.jobs.grading import store_lift
from skillreview.jobs.studies import new_skill, pruning
from skillreview.library.exam import Pair
from skillreview.models import Study, Task
from skillreview.reports import studies
from skillreview.reports.studies import routing, transfer
from skillreview.reports.studies.work import exam_of
from skillreview.vcs.objects import Objects


def step(task: Task) -> None:
    study, part = task.study, task.details["part"]
    assert study is not None
    with task.repository.mirror.objects() as objects:
        if part is None:
            Study.objects.filter(pk=study.pk).update(result=_conclusion(task, objects, study))
            return
        found = studies.pieces(objects, study, part)
        for repeats in sorted({piece.repeats for piece in found}):
            sit_all(task, [Pair(None, p.sitting) for p in found if p.repeats == repeats], repeats)
    with transaction.atomic():
        is_done = study.tasks.filter(pk=task.pk, status=Task.Status.PENDING).update(
            status=Task.Status.DONE
        )
        if is_done and not study.tasks.exclude(status=Task.Status.DONE).exists():
            task_for(study, task.batch, None).save()


def _conclusion(task: Task, objects: Objects, study: Study) -> dict[str, object]:
    if study.kind == Study.Kind.PRUNE:
        return pruning.conclude(task, exam_of(objects, study))
    if study.kind == Study.Kind.NEW_SKILL:
        return new_skill.draft(task, objects, study)
    if study.kind == Study.Kind.ROUTING:
        return routing.result(objects, study)
    assert study.skill is not None
    store_lift(study.skill, exam_of(objects, study))
    return transfer.result(objects, study)
