from argparse import ArgumentParser, Namespace
from collections import Counter
from itertools import groupby
from typing import Any

from skillreview.actions.evals import append_results
from skillreview.commands import asking, grading, script_options
from skillreview.commands.grading import Job
from skillreview.commands.output import print_json, print_text
from skillreview.commands.score_output import describe_problem, problems_as_json
from skillreview.commands.setup import land_now, open_repository
from skillreview.decisions.bookkeeping import version_of
from skillreview.decisions.results import pass_rates
from skillreview.jobs.grading import grade_round, store_failures, store_lift
from skillreview.library.exam import Exam
from skillreview.library.snapshot import Revision
from skillreview.messages import BadInput, Problem, say
from skillreview.models import Repository, Round, Skill
from skillreview.reports import case_work, review, skills, standings
from skillreview.reports.case_work import Order
from skillreview.reports.comparison import concerns_of
from skillreview.reports.ledger import WAITS_FOR_SCRIPTS, Ledger
from skillreview.reports.lookup import find_round, find_skill
from skillreview.vcs.objects import Objects

MOST_REPEATS = 10

Report = dict[str, Any]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO")
    parser.add_argument("skills", nargs="*", metavar="SKILL", help="the default is every skill")
    parser.add_argument("--round", metavar="ROUND", help="grade this round, before and after")
    script_options.add_arguments(parser)
    parser.add_argument(
        "--append-results", action="store_true", help="commit the results to each skill's log"
    )
    parser.add_argument(
        "--repeats",
        type=int,
        choices=range(1, MOST_REPEATS + 1),
        default=1,
        metavar="N",
        help="run each case N times, to find flaky ones",
    )
    parser.add_argument(
        "--lift", action="store_true", help="also run the prompts with and without the skill"
    )
    parser.add_argument("--free", action="store_true", help="call no model")
    asking.add_arguments(parser)


def run(options: Namespace) -> int:
    if options.round and options.lift:
        raise BadInput(say("Lift is measured on a skill, so --lift does not go with --round."))
    repository = open_repository(options.repo)
    chosen = list(dict.fromkeys(find_skill(repository, name) for name in options.skills))
    round = find_round(repository, options.round) if options.round else None
    if round and chosen and round.skill not in chosen:
        raise BadInput(say("That round is of %(skill)s.", skill=round.skill.path))
    with repository.mirror.objects() as objects:
        if round and review.versions(objects, round) is None:
            raise BadInput(say("This round has no diff, so there is nothing to grade."))
        chosen = [round.skill] if round else chosen or _with_cases(repository)
        jobs = _jobs(objects, chosen, round, options)
        if options.estimate:
            return asking.print_estimate(grading.estimate(repository, jobs), options.json)
        grading.allow_scripts(repository, options)
        failure = grading.carry_out(repository, jobs, with_model=not options.free)
        exams = {
            job.skill: Exam(Revision(objects, job.order.commit).skill(job.order.folder))
            for job in jobs
            if job.skill
        }
        report, problems = _of_round(objects, round) if round else _of_skills(repository, exams)
        if options.append_results:
            report["logged"] = _append(repository, exams)
    errors = (
        f"{c['skill']}, case {c['id']}: {c['message']}"
        for c in report["cases"]
        if c["result"] == "error"
    )
    error = next(map(describe_problem, problems), None) or failure or next(errors, None)
    report |= {"problems": problems_as_json(problems)} | ({"error": str(error)} if error else {})
    if options.json:
        print_json(report)
    else:
        print_text("\n".join(_describe(repository, report, problems)))
    return 1 if report["blocked"] else 2 if problems else 1 if error else 0


def _with_cases(repository: Repository) -> list[Skill]:
    """Also those whose cases cannot be read, so that they are reported."""
    troubled = {
        scope.removeprefix("skill:")
        for scope in repository.problems.values_list("scope", flat=True)
    }
    library = skills.library(repository).order_by("path")
    return [skill for skill in library if skill.case_count or skill.path in troubled]


def _jobs(
    objects: Objects, chosen: list[Skill], round: Round | None, options: Namespace
) -> list[Job]:
    jobs = []
    for skill in chosen:
        plain = Order(skill.repository.tip, skill.path, repeats=options.repeats)
        orders = [plain, *[plain._replace(lift=True)] * options.lift]
        for order in [case_work.for_round(round, options.repeats)] if round else orders:
            jobs.append(Job(order, order.pairs(objects), skill, round))
    return jobs


def _of_round(objects: Objects, round: Round) -> tuple[Report, list[Problem]]:
    comparison = grade_round(objects, round)
    assert comparison is not None
    report: Report = {"round": round.key, "cases": [], "own_cases": []}
    for row in comparison.rows:
        is_second = row.result.is_own and row.result.id in comparison.base.cases
        found = grading.as_json(round.repository, round.skill.path, row.after, row.result)
        report["own_cases" if is_second else "cases"].append(found)
    notes = (comparison.why_blocked, comparison.warning)
    return report | {
        "blocked": comparison.why_blocked is not None,
        "advice": round.advice or None,
        "callers": comparison.callers,
        "notes": [str(note) for note in notes if note],
        "to_acknowledge": [
            {"rule": concern.rule, "text": str(concern.message)}
            for concern in concerns_of(round, comparison).values()
        ],
    }, comparison.base.problems or comparison.candidate.problems


def _of_skills(repository: Repository, exams: dict[Skill, Exam]) -> tuple[Report, list[Problem]]:
    report: Report = {"cases": [], "skills": []}
    failing = 0
    for skill, exam in exams.items():
        runs, lift = standings.runs(Ledger(repository), exam), store_lift(skill, exam)
        failing += store_failures(skill, exam, runs)
        report["cases"] += [grading.as_json(repository, skill.path, each) for each in runs]
        report["skills"].append(
            {
                "path": skill.path,
                "lift": lift
                and lift._asdict()
                | {"lift": lift.difference, "interval": lift.interval, "score": lift.score},
                "suggested_maturity": standings.suggested_maturity(exam.skill, runs),
                "unreliable": skills.dry_runs(skill).is_unreliable,
            }
        )
    notes = [
        f"High-risk regression cases that do not pass: {failing}. That fails this command, "
        "but blocks keep only for the round that broke one."
    ] * bool(failing)
    problems = [problem for exam in exams.values() for problem in exam.problems]
    return report | {"blocked": bool(failing), "notes": notes}, problems


def _append(repository: Repository, exams: dict[Skill, Exam]) -> list[str]:
    by_folder = {
        skill.path: {
            "name": skill.name,
            "version": str(version_of(exam.skill) or ""),
            "results": results,
        }
        for skill, exam in exams.items()
        if pass_rates(results := standings.measured(repository, exam))
    }
    if by_folder:
        land_now(append_results(repository, by_folder))
    return list(by_folder)


def _describe(repository: Repository, report: Report, problems: list[Problem]) -> list[str]:
    lines, about = [], {skill["path"]: skill for skill in report.get("skills", ())}
    cases = [*report["cases"], *report.get("own_cases", ())]
    for path, found in groupby(cases, lambda case: case["skill"]):
        lines += [path, *map(grading.as_line, found), *_describe_skill(about.get(path, {}))]
    counts = Counter(case["result"] for case in report["cases"])
    place = (
        f"round {report['round']}"
        if "round" in report
        else f"{repository.indexed_branch}, as committed"
    )
    summary = ", ".join(
        f"{counts[result]} {result}" for result in ("pass", "fail", "error", "pending")
    )
    lines.append(
        f"On {place}: {summary}." if cases else f"No cases on {place}. They go in evals/evals.json."
    )
    if any(case["message"] == str(WAITS_FOR_SCRIPTS) for case in cases):
        lines.append("Pass --allow-scripts to run this repository's scripts in a sandbox.")
    lines += [f"Its hand-offs were rerun: {caller}" for caller in report.get("callers", ())]
    lines += [f"To acknowledge: {concern['text']}" for concern in report.get("to_acknowledge", ())]
    if "logged" in report:
        lines.append(f"Skills whose results were committed: {len(report['logged'])}.")
    errors = [f"Error: {report['error']}"] if "error" in report else []
    return [*lines, *report["notes"], *map(describe_problem, problems[1:]), *errors]


def _describe_skill(skill: Report) -> list[str]:
    lines = []
    if lift := skill.get("lift"):
        low, high = lift["interval"]
        lines.append(
            f"  Lift {lift['lift']:+.0%} ({low:+.0%} to {high:+.0%}): of {lift['cases']} cases, "
            f"{lift['with_skill']} pass with it and {lift['without_skill']} without. "
            f"Dimension 8: {lift['score']}."
        )
    if skill.get("unreliable"):
        lines.append("  Its logged evidence is unreliable: over 30% of the rows are dry runs.")
    if skill.get("suggested_maturity"):
        lines.append(f"  Every case passes. Suggested maturity: {skill['suggested_maturity']}.")
    return lines
