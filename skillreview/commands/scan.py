from argparse import ArgumentParser, Namespace
from pathlib import Path

from skillreview.commands.output import print_json, print_text, progress_bar
from skillreview.commands.score_output import describe, problems_as_json
from skillreview.formats import layout
from skillreview.library.scan import Scan, scan
from skillreview.messages import BadInput, first_few, say


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a skill, or a folder of skills")
    parser.add_argument(
        "--fail-under",
        type=float,
        metavar="TOTAL",
        help="exit 1 if a skill's total is lower or unknown, or if there is no skill",
    )
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="GLOB", help="leave out these paths"
    )
    parser.add_argument("--findings", action="store_true", help="list each finding with its fix")


def run(options: Namespace) -> int:
    path: Path = options.path.expanduser()
    if path.is_file() and layout.is_skill_file(path.name):
        path = path.parent
    if not path.is_dir():
        raise BadInput(say("%(path)s is not a folder.", path=str(path)))
    with progress_bar() as progress:
        result = scan(path, options.exclude, progress)
    failure = None if options.fail_under is None else _failure(result, options.fail_under)
    if options.json:
        error = {"error": failure} if failure else {}
        print_json(
            {"skills": result.skills, "problems": problems_as_json(result.problems), **error}
        )
    else:
        with_findings = options.findings or len(result.skills) <= 1
        lines = describe(result, with_findings, "Totals are static checks, a rough guide,")
        lines += [] if with_findings else ["Add --findings to see each finding and its fix."]
        print_text("\n".join([*lines, failure] if failure else lines))
    return 1 if failure else 0


def _failure(result: Scan, least: float) -> str | None:
    if low := [skill["name"] for skill in result.skills if skill["total"] < least]:
        return f"Skills with a total under {least:g}: {len(low)} ({first_few(low)})."
    if unscored := [p.file for p in result.problems if layout.is_skill_file(p.file)]:
        return f"A skill that could not be scored does not pass: {first_few(unscored)}."
    return None if result.skills else "There is no skill to pass."
