"""The command line. `skillreview` and `manage.py` both start here."""

import argparse
import atexit
import gc
import json
import os
import sys
from datetime import UTC, datetime
from importlib import import_module
from types import ModuleType
from typing import NoReturn

lazy from django.core.management import execute_from_command_line

from skillreview.messages import BadInput, UserError, say
lazy from skillreview.database import start_django

# Only the chosen command's module is imported: `scan` never pays for Django.
COMMANDS = {
    "serve": "Open the dashboard",
    "link": "Print a new sign-in link",
    "scan": "Score the skills in a folder",
    "rounds": "List a repository's rounds",
    "submit": "Propose a new version of a skill",
    "keep": "Keep a round and release it",
    "revert": "Undo a round",
    "judge": "Have a panel of model judges vote on a round",
    "score": "Have a model score skills",
    "grade": "Run skills' evals, or a round's before and after",
    "triage": "Rank the issues",
    "issue": "Log an issue",
    "optimize": "Have models propose and check rounds, within a budget",
    "audit": "Find overlaps, duplicate names and missing skills, with no model",
    "route": "Put trigger prompts to all the descriptions",
    "prune": "Leave out each section of a skill, and propose to cut the harmful ones",
    "transfer": "Compare a skill with no skill, summaries and sampling",
    "use": "Log a use of a skill, or a task that none covered",
    "uses": "Show uses by version, and coverage",
    "draft": "Have a model draft a new skill, with its tests",
    "retire": "Propose to retire a skill, or to merge it into another",
    "report": "Write the evolution report",
    "gate": "Fail when a high-risk case is broken, for CI",
    "add": "Add a repository, by its folder or its URL",
    "invite": "Print an invitation link",
    "token": "Make an API token for an agent",
    "worker": "Do jobs from a shared broker",
    "doctor": "Check the installation",
    "backup": "Save the database to a file",
    "restore": "Load a backup into an empty database",
}
OTHER_NAMES = {"report": ["evolution_report"]}
WITHOUT_DATABASE = {"scan", "gate"}
DJANGO_COMMANDS = {"check", "compilemessages", "makemessages", "makemigrations", "migrate", "shell"}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(
            say("%(cause)s. See `%(program)s --help`.", cause=message, program=self.prog)
        )


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        # Paths and arguments are UTF-8 in git, whatever the locale says.
        os.environ["PYTHONUTF8"] = "1"
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Our work makes many objects and few cycles, and the default would go over them repeatedly.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # nor is a last pass over them of any use
    arguments = sys.argv[1:]
    os.environ["DJANGO_SETTINGS_MODULE"] = "skillreview.settings"
    if arguments and arguments[0] in DJANGO_COMMANDS:
        execute_from_command_line(sys.argv)
        return
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = run(arguments)
        sys.stdout.flush()
    except UserError as error:
        status = fail(str(error), error.exit_status)
    except KeyboardInterrupt:
        status = fail("Interrupted. Run the command again to finish its work.", 1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except Exception as error:
        if os.environ.get("SKILLREVIEW_DEBUG"):
            raise
        status = fail(f"The work could not finish. {type(error).__name__}: {error}", 1)
    sys.exit(status)


def run(arguments: list[str]) -> int:
    started_at = datetime.now(UTC)
    parser = Parser(prog="skillreview", description="Review changes to Agent Skills.")
    choices = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        aliases = OTHER_NAMES.get(name, [])
        command_parser = choices.add_parser(
            name, aliases=aliases, help=summary, description=summary
        )
        if arguments and arguments[0] in (name, *aliases):
            command = _load(name)
            command.add_arguments(command_parser)
            command_parser.add_argument("--json", action="store_true", help="print one JSON object")
            command_parser.set_defaults(run=command.run)
    options = parser.parse_args(arguments or ["--help"], argparse.Namespace(started_at=started_at))
    status: int = options.run(options)
    return status


def _load(name: str) -> ModuleType:
    gc.disable()  # imports make much, and leave little to collect
    try:
        if name not in WITHOUT_DATABASE:
            start_django()
        return import_module(f"skillreview.commands.{name}")
    finally:
        gc.enable()


def fail(cause: str, status: int) -> int:
    if "--json" in sys.argv:
        print(json.dumps({"error": cause}))
    else:
        print(f"Error: {cause}", file=sys.stderr)
    return status
