from argparse import ArgumentParser, Namespace
from pathlib import Path

from skillreview.commands.output import print_json, print_text, progress_bar
from skillreview.formats import layout
from skillreview.library.scan import Report, Scan, scan
from skillreview.messages import BadInput, say
from skillreview.method.rubric import NAMES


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
        problems = [p._asdict() | {"message": str(p.message)} for p in result.problems]
        error = {"error": failure} if failure else {}
        print_json({"skills": result.skills, "problems": problems, **error})
    else:
        lines = _describe(result, options.findings or len(result.skills) == 1)
        print_text("\n".join([*lines, failure] if failure else lines))
    return 1 if failure else 0


def _failure(result: Scan, least: float) -> str | None:
    if low := sum(skill["total"] < least for skill in result.skills):
        return f"Skills with a total under {least:g}: {low}."
    if unscored := [p.file for p in result.problems if layout.is_skill_file(p.file)]:
        return f"{unscored[0]} could not be scored, so it does not pass."
    return None if result.skills else "There is no skill to pass."


def _describe(result: Scan, with_findings: bool) -> list[str]:
    lines = [f"{'Total':>5}  {'Fix first':<20}  Skill"] if result.skills else []
    for skill in result.skills:
        lines += _describe_skill(skill, with_findings)
    if result.skills:
        measured = result.skills[0]["measured"]
        lines += [
            "",
            f"Skills: {len(result.skills)}, weakest first. Totals are static checks, a rough guide,"
            f" of {measured} measured points.",
        ]
        lines += [] if with_findings else ["Add --findings to see each finding and its fix."]
    else:
        lines.append("No skills here. A skill is a folder that holds a SKILL.md.")
    for file, line, message in result.problems:
        lines.append(f"Could not read {file}{f':{line}' if line else ''}: {message}")
    return lines


def _describe_skill(skill: Report, with_findings: bool) -> list[str]:
    top = skill["gaps"][0]
    gap = f"{NAMES[top['dimension']]} -{top['gap']:.1f}" if top["gap"] else "-"
    flag = "" if skill["runtime_neutral"] else "  (tied to one runtime)"
    lines = [f"{skill['total']:5.1f}  {gap:<20}  {skill['path']}{flag}"]
    for finding in skill["findings"] if with_findings else []:
        points = f" (-{finding['points']})" if finding["points"] else ""
        subject = NAMES.get(finding["dimension"], "Runtime neutrality")
        lines.append(
            f"{'':7}{finding['file']}:{finding['line']}  {subject}{points}: {finding['message']}"
        )
        lines.append(f"{'':9}{finding['fix']}")
    return lines
