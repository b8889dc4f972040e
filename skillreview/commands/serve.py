import gc
import os
import signal
import sys
import webbrowser
from argparse import ArgumentParser, Namespace
from pathlib import Path
from threading import Thread

from django.conf import settings
from django.urls import reverse
from waitress.server import create_server

from skillreview.actions.repositories import register
from skillreview.commands.link import DEFAULT_PORT, port_number, print_link
from skillreview.jobs import embedded
from skillreview.jobs.demo import demo_repository
from skillreview.llm import agent
from skillreview.messages import Refused, say
from skillreview.web import sign_in
from skillreview.wsgi import application


def add_arguments(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "repo", type=Path, nargs="?", metavar="REPO", help="a git repository of skills"
    )
    source.add_argument("--demo", action="store_true", help="serve a sample repository")
    parser.add_argument(
        "--port",
        type=port_number,
        default=DEFAULT_PORT,
        metavar="N",
        help=f"default {DEFAULT_PORT}; 0 picks a free one",
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open the link")


def run(options: Namespace) -> int:
    repository = (
        register(options.repo) if options.repo else demo_repository() if options.demo else None
    )
    try:
        server = create_server(
            application,
            host="127.0.0.1",
            port=options.port,
            threads=8,
            max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        )
    except OSError as error:
        message = say(
            "Port %(port)s cannot be used: %(cause)s. Choose another with --port.",
            port=options.port,
            cause=error.strerror or "",
        )
        raise Refused(message) from None
    embedded.start()
    gc.freeze()  # or a page now and then pays for a walk over every module
    destination = reverse("inbox", args=[repository.slug]) if repository else ""
    link = sign_in.link(server.effective_port, destination)  # type: ignore[union-attr]
    print_link(link, options.json)
    if not options.no_browser and _has_desktop():
        Thread(target=webbrowser.open, args=[link], daemon=True).start()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, _exit)
    server.run()
    return 0


def _exit(*_: object) -> None:
    # Jobs are safe to kill, and a normal exit would wait for a long sync to end.
    agent.stop_all()
    os._exit(0)


def _has_desktop() -> bool:
    """Without one, Python would start a text browser in this terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
