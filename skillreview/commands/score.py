from argparse import ArgumentParser, Namespace

from skillreview.actions.asking import score
from skillreview.commands import asking
from skillreview.commands.output import print_json, print_text
from skillreview.commands.score_output import describe, problems_as_json
from skillreview.commands.setup import open_repository
from skillreview.formats import layout
from skillreview.library.scan import Scan, report
from skillreview.library.snapshot import Revision
from skillreview.messages import Problem
from skillreview.models import ModelScore, ModelSettings
from skillreview.reports import estimates, skills
from skillreview.reports.lookup import find_skill


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO")
    parser.add_argument("skills", nargs="*", metavar="SKILL", help="the default is every skill")
    asking.add_arguments(parser)


def run(options: Namespace) -> int:
    repository, settings = open_repository(options.repo), ModelSettings.load()
    chosen = skills.library(repository)
    if options.skills:
        chosen = repository.skills.filter(
            pk__in=[find_skill(repository, name).pk for name in options.skills]
        )
    estimate = estimates.for_scoring(settings, chosen)
    if options.estimate:
        return asking.print_estimate(estimate, options.json)
    unscored, failures = estimates.unscored(settings, chosen), {}
    if unscored.exists():
        tasks = asking.carry_out(
            repository, estimate, lambda batch: score(repository, unscored, command_batch=batch)
        )
        failures = {task.skill_id: failure for task in tasks if (failure := task.failure)}
    result, model = Scan([], []), settings.label(settings.scorer)
    with repository.mirror.objects() as objects:
        for skill in chosen:
            snapshot = Revision(objects, repository.tip).skill(skill.path)
            found = ModelScore.objects.filter(key=skill.score_key, asked=model).first()
            if found and (assessment := skills.by_model(snapshot, found)):
                result.skills.append(
                    {
                        "path": skill.path,
                        **report(
                            assessment._replace(scores=skill.with_performance(assessment.scores)),
                            "model",
                        ),
                        "name": skill.name,
                        "model": found.model,
                        "invented_quotes": found.invented_quotes,
                    }
                )
            elif skill.pk in failures:
                result.problems.append(
                    Problem(layout.join(skill.path, "SKILL.md"), None, failures[skill.pk])
                )
            else:
                result.problems.extend(snapshot.reading().problems)
    result.skills.sort(key=lambda skill: skill["total"] / skill["measured"])
    # A skill that was named must be scored. In a whole library, an unreadable one is only listed.
    answered = ", ".join(sorted({skill["model"] for skill in result.skills}))
    missing = len(failures) or (len(chosen) - len(result.skills) if options.skills else 0)
    cause = next(iter(failures.values()), None) or (
        result.problems[0].message if result.problems else ""
    )
    error = f"Skills not scored: {missing}. {cause}" if missing else None
    if options.json:
        print_json(
            {
                "skills": result.skills,
                "problems": problems_as_json(result.problems),
                **({"error": error} if error else {}),
            }
        )
    else:
        lines = (
            describe(result, len(result.skills) == 1, f"Totals are from {answered},")
            if result.skills or not error
            else []
        )
        print_text("\n".join([*lines, f"Error: {error}"] if error else lines))
    return 1 if error else 0
