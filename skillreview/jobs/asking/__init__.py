"""Works off model tasks. Each step is stored as it is paid for, so a task can stop and resume."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from django.db import InterfaceError, OperationalError, connection
from django.db.models import QuerySet

from skillreview.jobs.asking import cases, drafting, gateway, judging, scoring
from skillreview.llm import questions
from skillreview.llm.calls import CallFailed
from skillreview.llm.environment import without_key
from skillreview.messages import UserError, say
from skillreview.models import ModelSettings, Purpose, Task
from skillreview.models.locks import Taken, named_lock
from skillreview.models.model_settings import MOST_AT_ONCE
from skillreview.models.repository import acting_as
from skillreview.vcs.objects import Person
from skillreview.vcs.remote import Unreachable
lazy from skillreview.jobs import running, studies  # both import this package

SECONDS_AFTER_OUTAGE = 3
# Of the rounds that runs and studies propose.
AUTHOR = Person("skillreview", "skillreview@skillreview.invalid")

logger = logging.getLogger(__name__)


def slots(settings: ModelSettings) -> list[str]:
    """Locks that bound the calls in flight, over the server and all commands together."""
    return [f"slot-{number}" for number in range(settings.at_once)]


def work_off(tasks: QuerySet[Task]) -> None:
    """Runs these tasks one after another, until none is free or every slot is taken."""
    pending = tasks.filter(status=Task.Status.PENDING).select_related("repository", "skill")
    while True:
        with _first_free(iter(slots(ModelSettings.load()))) as slot:
            if slot is None:
                return
            ids = {
                f"task-{id % 1000}": id
                for id in pending.values_list("id", flat=True)[: 2 * MOST_AT_ONCE]
            }
            with _first_free(iter(ids)) as claimed:
                if claimed is None:
                    return
                if task := pending.filter(pk=ids[claimed]).first():
                    with acting_as(AUTHOR):
                        _run(task)


def finish_batch(batch: str) -> None:
    """One of a command's threads: it also waits for slots that the server holds."""
    tasks = Task.objects.filter(batch=batch)
    try:
        while tasks.filter(status=Task.Status.PENDING).exists():
            work_off(tasks)
            time.sleep(0.05)
    finally:
        connection.close()


@contextmanager
def _first_free(names: Iterator[str]) -> Iterator[str | None]:
    with ExitStack() as held:
        for name in names:
            with suppress(Taken):
                held.enter_context(named_lock(name, wait=False))
                break
        else:
            yield None
            return
        yield name


def _run(task: Task) -> None:
    pending = Task.objects.filter(pk=task.pk, status=Task.Status.PENDING)
    try:
        if task.purpose == Purpose.JUDGE:
            judging.run(task)
        elif task.purpose == Purpose.SCORE:
            scoring.run(task)
        elif task.purpose == Purpose.GRADE:
            cases.run(task)
        elif task.purpose == Purpose.DRAFT:
            drafting.run(task)
        elif task.study_id:
            studies.step(task)
        elif task.purpose == Purpose.RUN:
            running.step(task)
        else:
            gateway.ask(task, task.model, questions.connection_check(), lambda answer, call: None)
        pending.update(status=Task.Status.DONE)
    except gateway.Cancelled:
        pass
    except OperationalError, InterfaceError:
        raise  # the database is away, and the task goes on once it is back
    except Unreachable:
        time.sleep(SECONDS_AFTER_OUTAGE)
    except UserError as error:
        if isinstance(error, CallFailed) and error.stops_all:
            pending = Task.objects.filter(batch=task.batch, status=Task.Status.PENDING)
        pending.update(status=Task.Status.FAILED, error=error.message)
    except Exception as error:
        logger.info("A model task failed", exc_info=True)
        message = say("The work could not finish: %(cause)s", cause=without_key(repr(error)))
        pending.update(status=Task.Status.FAILED, error=message)
    task.repository.announce_change()
