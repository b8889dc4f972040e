import sys
import threading
from argparse import ArgumentParser, Namespace

from django.conf import settings

from skillreview.celery import THREADS
from skillreview.commands import long_running
from skillreview.commands.output import print_json, print_text
from skillreview.jobs import watching, workers
from skillreview.messages import BadInput, say
from skillreview.models.model_settings import MOST_AT_ONCE


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--queue", action="append", choices=THREADS, help="take only this; may be repeated"
    )
    parser.add_argument(
        "--calls",
        type=int,
        choices=range(1, MOST_AT_ONCE + 1),
        default=8,
        metavar="N",
        help="model calls at once, on this worker",
    )


def run(options: Namespace) -> int:
    if not settings.HAS_BROKER:
        raise BadInput(
            say("Set CELERY_BROKER_URL to a Redis server. Without one, `serve` is its own worker.")
        )
    threads = THREADS | {"ask": options.calls}
    queues = list(dict.fromkeys(options.queue or threads))
    long_running.prepare()
    workers.start({queue: threads[queue] for queue in queues})
    if settings.IS_SHARED:
        watching.repeat(watching.follow)
    if options.json:
        print_json({"queues": queues})
    else:
        print_text(f"Working on: {', '.join(queues)}.")
    sys.stdout.flush()
    threading.Event().wait()
    return 0
