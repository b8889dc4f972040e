from argparse import Namespace

from skillreview.commands import grading, studying
from skillreview.commands.setup import open_repository
from skillreview.commands.studying import Result
from skillreview.models import Study
from skillreview.reports import studies
from skillreview.reports.lookup import find_skill

add_arguments = studying.add_skill_arguments


def run(options: Namespace) -> int:
    repository = open_repository(options.repo)
    skill = find_skill(repository, options.skill)
    grading.allow_scripts(repository, options)
    with repository.mirror.objects() as objects:
        study = studies.prepared(objects, repository, Study.Kind.TRANSFER, skill)
        return studying.carry_out(objects, study, options, _describe, _fault)


def _fault(result: Result) -> str:
    whole = result["groups"][0]
    asked = (name for name in whole["conditions"] if name != "summaries" or result["has_summaries"])
    count = sum(whole["cases"] - whole["conditions"][name]["measured"] for name in asked)
    return f"Results that are missing: {count}. Run it again to fill them." * bool(count)


def _describe(result: Result) -> list[str]:
    sampled = "its baseline" if result["sampled"] == "baseline" else "no skill"
    names = {
        "skill": "The skill",
        "none": "No skill",
        "summaries": "Summaries of past uses",
        "best_of": f"Best of {result['samples']}, {sampled}",
    }
    lines = []
    for group in result["groups"]:
        lines.append(f"{group['kind'].capitalize()} cases: {group['cases'] or 'none'}")
        for key in names if group["cases"] else ():
            cell = group["conditions"][key]
            passes = (
                f"{cell['passed']} of {cell['measured']}" if cell["measured"] else "not measured"
            )
            lift = studying.with_interval(cell["lift"], cell["interval"])
            note = (
                f"the skill's lift: {lift}"
                if lift
                else "too few to tell" * bool(cell["measured"] and key != "skill")
            )
            lines.append(f"  {names[key]:<26}{passes:<14}{note}".rstrip())
    return lines
