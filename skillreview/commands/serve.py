import gc
import json
import os
import socket
import sys
import webbrowser
from argparse import ArgumentParser, Namespace
from importlib import import_module
from threading import Thread

from django.conf import settings
from django.urls import reverse
from waitress.server import create_server

from skillreview.actions.repositories import register_any
from skillreview.commands import long_running, page_processes
from skillreview.commands.link import DEFAULT_PORT, port_number, print_link, remember_port
from skillreview.jobs import watching, workers
from skillreview.jobs.demo import demo_repository
from skillreview.messages import BadInput, Refused, say
from skillreview.web import sign_in
from skillreview.wsgi import application


def add_arguments(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("repo", nargs="?", metavar="REPO", help="a git repository of skills")
    source.add_argument("--demo", action="store_true", help="serve a sample repository")
    parser.add_argument(
        "--port",
        type=port_number,
        default=DEFAULT_PORT,
        metavar="N",
        help=f"default {DEFAULT_PORT}; 0 picks a free one",
    )
    parser.add_argument("--host", default="127.0.0.1", help="another needs SKILLREVIEW_URL")
    parser.add_argument("--no-browser", action="store_true", help="do not open the link")


def run(options: Namespace) -> int:
    if options.host != "127.0.0.1" and not settings.PUBLIC_URL:
        raise BadInput(say("Set SKILLREVIEW_URL to the address that people will use."))
    listener = _listen(options.host, options.port)
    long_running.prepare()
    import_module(settings.ROOT_URLCONF)
    gc.freeze()  # or a page now and then pays for a walk over every module
    page_processes.start_others(lambda: _serve_pages(listener))
    repository = (
        register_any(options.repo) if options.repo else demo_repository() if options.demo else None
    )
    if not settings.HAS_BROKER:
        workers.start()
    if settings.IS_SHARED:
        watching.repeat(watching.follow)
    destination = reverse("inbox", args=[repository.slug]) if repository else ""
    port = listener.getsockname()[1]
    remember_port(port)
    link = sign_in.link(port, destination)
    if settings.PUBLIC_URL:  # a service's output is a log, which must hold no way in
        link = settings.PUBLIC_URL
        print(
            json.dumps({"url": link})
            if options.json
            else f"Serving {link}. `skillreview link` signs you in.",
            flush=True,
        )
    else:
        print_link(link, options.json)
    if not options.no_browser and _has_desktop():
        Thread(target=webbrowser.open, args=[link], daemon=True).start()
    _serve_pages(listener)
    return 0


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family, backlog=1_024)
    except OSError as error:
        message = say(
            "Port %(port)s cannot be used: %(cause)s. Choose another with --port.",
            port=port,
            cause=(error.strerror or "").partition(" (")[0],
        )
        raise Refused(message) from None


def _serve_pages(listener: socket.socket) -> None:
    create_server(
        application,
        sockets=[listener],
        url_scheme="https" if settings.SECURE_SSL_REDIRECT else "http",  # a proxy ends TLS
        connection_limit=1_000,
        asyncore_use_poll=True,
        threads=8 if page_processes.count() == 1 else 4,
        max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
    ).run()


def _has_desktop() -> bool:
    """Without one, Python would start a text browser in this terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
