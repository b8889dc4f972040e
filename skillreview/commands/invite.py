from argparse import ArgumentParser, Namespace

from django.conf import settings
from django.urls import reverse

from skillreview.actions import people
from skillreview.commands import link
from skillreview.commands.setup import open_repository
from skillreview.formats.text import printable
from skillreview.models import Role
from skillreview.web import sign_in


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO")
    parser.add_argument(
        "email", type=printable, metavar="EMAIL", help="the one that they commit with"
    )
    parser.add_argument("--role", choices=[name.lower() for name in Role.names], default="reviewer")
    link.add_port(parser)


def run(options: Namespace) -> int:
    role = Role[options.role.upper()]
    secret = people.invite(open_repository(options.repo), people.owner(), options.email, role)
    site = sign_in.site(options.port or link.last_port())
    about = (
        f"Send this link to {options.email}, to join as {options.role}. "
        f"It works once, within {people.INVITATION_LIFE.days} days."
    )
    if not settings.PUBLIC_URL:
        about += " It opens only on this machine, unless you set SKILLREVIEW_URL."
    link.print_link(site + reverse("join", args=[secret]), options.json, about)
    return 0
