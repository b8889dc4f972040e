"""A command that calls a model does its own tasks, with no server."""

import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable
from threading import Thread

from django.db.models import QuerySet

from skillreview.actions.asking import cancel
from skillreview.commands.output import print_json, print_text, progress_bar
from skillreview.jobs.asking import finish_batch
from skillreview.messages import Message, say
from skillreview.models import Call, ModelSettings, Repository, Task
from skillreview.models.asking import COMMAND
from skillreview.models.landing import new_key
from skillreview.models.locks import named_lock
from skillreview.reports.estimates import Estimate


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--estimate", action="store_true", help="say what it would take, and call nothing"
    )


def print_estimate(estimate: Estimate, as_object: bool) -> int:
    if as_object:
        known = not estimate.counts_calls
        calls = {"fewest_calls": estimate.fewest_calls, "most_calls": estimate.most_calls}
        print_json(
            {
                "estimate": calls
                | {"tokens": estimate.tokens if known else None, "dollars": estimate.dollars}
            }
        )
    else:
        print_text(str(estimate.sentence))
    return 0


def carry_out(
    repository: Repository, estimate: Estimate | None, request: Callable[[str], int]
) -> QuerySet[Task]:
    """`request` makes the tasks, in the batch that it is given. It returns when all have ended."""
    batch = COMMAND + new_key()
    tasks = Task.objects.filter(batch=batch)
    with named_lock(batch), progress_bar() as progress:
        total = request(batch)
        if estimate:
            print(f"Estimate. {estimate.sentence}", file=sys.stderr)
        threads = [
            Thread(target=finish_batch, args=[batch], daemon=True)
            for _ in range(min(total, ModelSettings.load().at_once))
        ]
        try:
            for thread in threads:
                thread.start()
            while any(thread.is_alive() for thread in threads):
                done = tasks.exclude(status=Task.Status.PENDING).count()
                progress(
                    say("Calls so far: %(calls)s", calls=Call.objects.filter(batch=batch).count()),
                    done,
                    max(total, tasks.count()),
                )
                time.sleep(0.05)
        except KeyboardInterrupt:
            cancel(repository, tasks)
            print(
                "Waiting for the calls that are paid for. Ctrl-C again drops them.", file=sys.stderr
            )
            for thread in threads:
                thread.join()
        finally:
            cancel(repository, tasks)
    return tasks.select_related("skill")


def first_failure(tasks: QuerySet[Task]) -> Message | None:
    return next(filter(None, (task.failure for task in tasks)), None)
