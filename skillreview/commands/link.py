import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress

from django.conf import settings
from django.contrib.auth.models import User
from django.urls import reverse

from skillreview.commands.output import print_json, print_text
from skillreview.messages import BadInput, say
from skillreview.web import sign_in

DEFAULT_PORT = 8765
PORT_FILE = "port"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--user", metavar="EMAIL", help="for someone who has lost their password")
    add_port(parser)


def add_port(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--port",
        type=port_number,
        metavar="N",
        help="the default is the one that `serve` last used",
    )


def remember_port(port: int) -> None:
    with suppress(OSError):  # a full disk must not stop the server
        (settings.DATA_FOLDER / PORT_FILE).write_text(str(port), "ascii")


def last_port() -> int:
    try:
        return int((settings.DATA_FOLDER / PORT_FILE).read_text("ascii"))
    except OSError, ValueError:
        return DEFAULT_PORT


def port_number(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError(f"{text} is not a port from 0 to 65535")
    return int(text)


def run(options: Namespace) -> int:
    user = User.objects.filter(username=options.user.lower()).first() if options.user else None
    if options.user and user is None:
        raise BadInput(say("Nobody here has that email address."))
    destination = reverse("account") if user else ""
    print_link(sign_in.link(options.port or last_port(), destination, user), options.json)
    return 0


def print_link(
    link: str, as_object: bool, about: str = "Sign in to skillreview with this link. It works once."
) -> None:
    if as_object:
        print_json({"link": link})
    else:
        print_text(f"{about}\n\n  {link}\n")
    sys.stdout.flush()
