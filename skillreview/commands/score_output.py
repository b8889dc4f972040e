"""Scores, as `scan` and `score` print them."""

from skillreview.commands.output import top_of
from skillreview.formats import layout
from skillreview.messages import Problem
from skillreview.method.rubric import NAMES
lazy from skillreview.library.scan import Report, Scan

MOST_PROBLEMS_BESIDE = 5


def describe_problem(problem: Problem) -> str:
    return f"Could not read {problem.place}: {problem.message}"


def few_problems(problems: list[Problem]) -> list[str]:
    """For a command that is about something else, whose answer they would bury."""
    rest = len(problems) - MOST_PROBLEMS_BESIDE
    more = [f"Could not read {rest:,} more. --json lists them all."] * (rest > 0)
    return [*map(describe_problem, problems[:MOST_PROBLEMS_BESIDE]), *more]


def problems_as_json(problems: list[Problem]) -> list[Report]:
    return [problem._asdict() | {"message": str(problem.message)} for problem in problems]


def describe(result: Scan, with_findings: bool, source: str) -> list[str]:
    lines = [f"{'Total':>5}  {'Fix first':<20}  Skill"] if result.skills else []
    shown, rest = top_of(result.skills)
    lines += [line for skill in shown for line in _describe_skill(skill, with_findings)] + rest
    if result.skills:
        measured = result.skills[0]["measured"]
        lines += [
            "",
            f"Skills: {len(result.skills)}, weakest first. {source} of {measured} measured points.",
        ]
    else:
        lines.append("No skills here. A skill is a folder that holds a SKILL.md.")
    return [*lines, *map(describe_problem, result.problems)]


def _describe_skill(skill: Report, with_findings: bool) -> list[str]:
    top = skill["gaps"][0]
    gap = f"{NAMES[top['dimension']]} -{top['gap']:.1f}" if top["gap"] else "-"
    flag = "" if skill["runtime_neutral"] else "  (tied to one runtime)"
    label = skill["name"] if skill["path"] == layout.ROOT else skill["path"]
    lines = [f"{skill['total']:5.1f}  {gap:<20}  {label}{flag}"]
    for finding in _in_order_of_gaps(skill) if with_findings else []:
        points = f" (-{finding['points']})" if finding["points"] else ""
        place = ":".join(str(finding[key]) for key in ("file", "line") if finding[key])
        subject = NAMES.get(finding["dimension"], "Runtime neutrality")
        lines.append(f"{'':7}{place}  {subject}{points}: {finding['message']}")
        lines.append(f"{'':9}{finding['fix']}")
    return lines


def _in_order_of_gaps(skill: Report) -> list[Report]:
    """As on the skill's page, where ties to a runtime come first."""
    ranks = {gap["dimension"]: rank for rank, gap in enumerate(skill["gaps"])}
    return sorted(skill["findings"], key=lambda finding: ranks.get(finding["dimension"], -1))
