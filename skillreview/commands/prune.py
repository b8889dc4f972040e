from argparse import Namespace

from skillreview.commands import grading, studying
from skillreview.commands.output import print_json, print_text
from skillreview.commands.setup import open_repository
from skillreview.commands.studying import Result
from skillreview.models import Study
from skillreview.reports import studies
from skillreview.reports.lookup import find_skill
from skillreview.reports.studies import pruning
from skillreview.reports.studies.work import exam_of

add_arguments = studying.add_skill_arguments


def run(options: Namespace) -> int:
    repository = open_repository(options.repo)
    skill = find_skill(repository, options.skill)
    grading.allow_scripts(repository, options)
    with repository.mirror.objects() as objects:
        study = studies.prepared(objects, repository, Study.Kind.PRUNE, skill)
        try:
            return studying.carry_out(objects, study, options, _describe, _fault)
        except pruning.TooFewCases as refusal:
            exam = exam_of(objects, study)
            units = [pruning.as_row(unit, None) for unit in pruning.units(exam, exam.skill)]
            if options.json:
                print_json({"units": units, "rounds": [], "note": str(refusal)})
            else:
                print_text(str(refusal))
            return 0


def _fault(result: Result) -> str:
    count = sum(unit["verdict"] == "unmeasured" for unit in result["units"])
    return f"Units that could not be measured, since a call failed: {count}. Run it again." * bool(
        count
    )


def _describe(result: Result) -> list[str]:
    lines = [
        f"{unit['verdict']:<10}  "
        f"{studying.with_interval(unit['contribution'], unit['interval']):<24}"
        f"{unit['name']}" + f"  [{unit['action']}]" * bool(unit["action"])
        for unit in result["units"]
    ]
    return [
        *lines,
        f"Cases used: {result['cases']} of {result['of']}. An untested unit changed no "
        "result, which does not make it useless.",
        f"Rounds proposed: {len(result['rounds'])}.",
    ]
