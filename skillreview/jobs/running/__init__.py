"""One step of one lane of a run. Each paid answer is stored, so any step can be done again."""

from django.db import transaction

from skillreview.actions import runs
from skillreview.jobs.running import attempts, baseline, ending
from skillreview.jobs.running.desk import Desk
from skillreview.llm.calls import CallFailed
from skillreview.messages import UserError
from skillreview.method.optimising import BUDGETS
from skillreview.models import Lane, Round, Run, Task
from skillreview.models.locks import named_lock
from skillreview.vcs.remote import Unreachable


def step(task: Task) -> None:
    # After a quick pause and resume, the earlier task may still be waiting for an answer.
    with named_lock(f"lane-{task.details['lane']}"):
        lane = Lane.objects.select_related("run__repository", "skill").get(pk=task.details["lane"])
        try:
            with lane.run.repository.mirror.objects() as objects:
                if task.is_wanted():
                    _work(Desk(task, lane, objects))
        except CallFailed as failure:
            if failure.code in BUDGETS:
                _stop(lane, failure.code, None)
            else:
                runs.pause(
                    lane.run,
                    "daily_budget" if failure.code == "budget" else "model_error",
                    failure.message,
                )
        except Unreachable:
            raise
        except UserError as error:
            _stop(lane, "cannot_start", error)
        with transaction.atomic():
            Task.objects.filter(pk=task.pk, status=Task.Status.PENDING).update(
                status=Task.Status.DONE
            )
            runs.advance(lane.run)


def _work(desk: Desk) -> None:
    lane, step = desk.lane, desk.lane.run.step
    if step == Run.Step.BASELINE:
        baseline.measure(desk)
    elif step == Run.Step.REGRESSION:
        ending.regression(desk)
    elif step == Run.Step.ROUNDS and lane.stop:
        ending.compare(desk)
    elif step == Run.Step.ROUNDS:
        attempts.next_attempt(desk)


@transaction.atomic
def _stop(lane: Lane, code: str, error: UserError | None) -> None:
    lane.refresh_from_db()
    if lane.run.step == Run.Step.REGRESSION:
        lane.update(final={})
        return
    lane.update(
        stop=code,
        stop_cause=error.message if error else None,
        baseline=lane.baseline or {},
        comparison=[],
    )
    runs.release(Round.objects.filter(attempt__lane=lane))
