import shlex
import sys
from argparse import ArgumentParser, Namespace

from skillreview.actions import asking as requests
from skillreview.actions import runs as actions
from skillreview.commands import asking, grading, script_options
from skillreview.commands.output import print_json, print_text
from skillreview.commands.round_output import as_line
from skillreview.commands.setup import open_repository
from skillreview.formats import goal as goals
from skillreview.formats.text import printable
from skillreview.jobs.land import land_pending
from skillreview.messages import BadInput, Message, Refused, say
from skillreview.method.optimising import BUDGETS, FAULTS, FRONTIER, PRESETS, STOPS
from skillreview.models import Feedback, ModelSettings, Repository, Run, Task
from skillreview.models.asking import COMMAND
from skillreview.models.locks import is_free
from skillreview.reports import estimates, runs
from skillreview.reports.lookup import find_skill
from skillreview.reports.round_json import as_json


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("repo", metavar="REPO")
    add("skills", nargs="*", metavar="SKILL", help="the default is the weakest")
    add(
        "--weakest",
        type=int,
        default=actions.WEAKEST,
        metavar="N",
        help="how many, where none is named",
    )
    add("--preset", choices=PRESETS, default="standard")
    add("--max-rounds", type=int, metavar="N", help="for each skill")
    add("--max-tokens", type=int, metavar="N", help="for the whole run")
    add("--max-dollars", type=float, metavar="N")
    add("--goal", default="", type=printable, metavar="TEXT", help="in words; it becomes criteria")
    add(
        "--criterion",
        action="append",
        default=[],
        type=printable,
        metavar="TEXT",
        help="may be repeated",
    )
    add(
        "--command",
        default="",
        type=printable,
        help="a script of the skill that prints the goal's number",
    )
    add("--at-least", type=float, metavar="N")
    add("--at-most", type=float, metavar="N")
    add("--feedback", choices=Feedback.values, default=Feedback.BOTH.value)
    add("--rivals", type=int, choices=range(1, FRONTIER + 1), default=1)
    add("--own-branch", action="store_true", help="land decisions on a new auto-optimize/ branch")
    add("--save", action="store_true", help="commit the goal and any drafted prompts to the skill")
    add(
        "--resume",
        type=int,
        metavar="RUN",
        help="go on with that run; --max-tokens or --max-dollars raises its budget",
    )
    add(
        "--yes",
        action="store_true",
        help="confirm the estimate and the baseline; it decides no round",
    )
    script_options.add_arguments(parser)
    asking.add_arguments(parser)


def run(options: Namespace) -> int:
    repository = open_repository(options.repo)
    if options.resume is not None:
        found, estimate = repository.runs.filter(pk=options.resume).first(), None
        if found is None:
            raise BadInput(say("This repository has no run %(id)s.", id=options.resume))
    else:
        request = _request(repository, options)
        skills = repository.skills.filter(pk__in=request.skills)
        estimate = estimates.for_run(
            ModelSettings.load(), skills, request.most_rounds, request.most_tokens
        )
        if options.estimate:
            return asking.print_estimate(estimate, options.json)
        requests.ready()
        print(
            f"Skills: {len(request.skills)}. Budget: {request.most_tokens:,} tokens. "
            f"Estimate. {estimate.sentence}",
            file=sys.stderr,
        )
        if not _agrees(options, "Start?"):
            raise Refused(
                say("Nothing was spent. Pass --yes to confirm the estimate and the baseline.")
            )
        found = actions.unfinished(repository, request)
    grading.allow_scripts(repository, options)

    def begin(batch: str) -> int:
        nonlocal found
        if found is None:
            found = actions.start(repository, request, batch=batch)
        elif found.batch.startswith(COMMAND) and not is_free(found.batch):
            raise Refused(say("Another command is doing run %(id)s.", id=found.pk))
        else:
            more = max(0, (options.max_tokens or 0) - found.most_tokens)
            dollars = max(0, (options.max_dollars or 0) - (found.most_dollars or 0))
            actions.resume(found, batch=batch, more_tokens=more, more_dollars=dollars)
        return found.lanes.count()

    tasks = asking.carry_out(repository, None, begin)
    assert found is not None
    found.refresh_from_db()
    if found.step == Run.Step.CONFIRM:
        print("\n".join(_baselines(found)), file=sys.stderr)
        if _agrees(options, "Go on from this baseline?"):
            tasks = asking.carry_out(
                repository, None, lambda batch: _confirm(found, batch, options.save)
            )
    found.refresh_from_db()
    failed = tasks.filter(status=Task.Status.FAILED).first()
    actions.pause(
        found, "interrupted", failed.failure if failed else None
    )  # unless its work is over
    return _report(found, options.json)


def _request(repository: Repository, options: Namespace) -> actions.Request:
    named = dict.fromkeys(find_skill(repository, name) for name in options.skills)
    try:
        command = shlex.split(options.command)
    except ValueError:
        raise BadInput(say("A quotation mark is not closed.")) from None
    goal = goals.as_asked(
        options.goal,
        command,
        options.at_least,
        options.at_most,
        options.criterion,
        PRESETS[options.preset].target,
    )
    return actions.Request(
        [skill.pk for skill in named or runs.weakest(repository, max(0, options.weakest))],
        goal,
        options.preset,
        options.max_rounds,
        options.max_tokens,
        options.max_dollars,
        options.feedback,
        options.rivals,
        options.own_branch,
    )


def _agrees(options: Namespace, question: str) -> bool:
    if options.yes or not sys.stdin.isatty():
        return bool(options.yes)
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _confirm(found: Run, batch: str, saves: bool) -> int:
    actions.resume(found, batch=batch)
    actions.confirm(found, {}, {}, saves=saves)
    land_pending(found.repository)
    actions.advance(found)
    return found.lanes.count()


def _baselines(found: Run) -> list[str]:
    lines = []
    for lane in (lane for lane in found.lanes.select_related("skill") if lane.baseline):
        (points, most), (number, mark) = lane.baseline["total"], lane.baseline["reading"]
        goal = "".join(
            f" {name}: {value:g}."
            for name, value in (("Goal's number", number), ("Criteria", mark))
            if value is not None
        )
        lines.append(
            f"{lane.skill.path}: {points} of {most} static. Cases measured: "
            f"{lane.baseline['measured']}; passing: {lane.baseline['passed']}.{goal}"
        )
        lines += [f"  Criterion: {text!r}" for text in lane.goal.criteria]
        lines += [f"  Drafted prompt: {each['prompt']!r}" for each in lane.prompts or ()]
    return lines


def _report(found: Run, as_object: bool) -> int:
    reason, budget, rounds = (
        runs.stop_reason(found) or "needs_confirmation",
        runs.budget(found),
        list(runs.rounds(found)),
    )
    lanes = [
        (lane, runs.account(lane, list(lane.attempts.all())))
        for lane in found.lanes.select_related("skill")
    ]
    error = ""
    if found.halt:
        error = (
            f"{STOPS[found.halt]} {Message(*found.halt_cause) if found.halt_cause else ''} Go "
            f"on with --resume {found.pk}."
        )
    for lane, account in () if error else lanes:
        is_fruitless = not any(round.skill_id == lane.skill_id and round.advice for round in rounds)
        if broken := (lane.final or {}).get("broken"):
            error = (
                f"{lane.skill.path}: these cases passed at the baseline, and do not now: "
                f"{', '.join(broken)}."
            )
        elif (
            lane.stop == "cannot_start"
            or (lane.stop in FAULTS and is_fruitless)
            or (lane.stop in BUDGETS and not rounds)
        ):
            error = error or f"{lane.skill.path}: {' '.join(map(str, account[:2]))}"
    warnings = [f"{budget.share:.0%} of the budget is spent."] * budget.is_nearly_spent
    if as_object:
        skills = [
            {
                "skill": lane.skill.path,
                "stop_reason": lane.stop or None,
                "account": list(map(str, account)),
                "regression": lane.final or None,
            }
            for lane, account in lanes
        ]
        result = {
            "run": found.pk,
            "step": found.step,
            "stop_reason": reason,
            "tokens": budget.tokens,
            "dollars": budget.dollars,
        }
        print_json(
            result
            | {"rounds": list(map(as_json, rounds)), "skills": skills, "warnings": warnings}
            | ({"error": error} if error else {})
        )
    else:
        lines = [
            f"{lane.skill.path}: {' '.join(map(str, account))}"
            for lane, account in lanes
            if account
        ]
        lines += [f"{as_line(round)}  advice: {round.advice or 'none'}" for round in rounds]
        lines.append(
            f"Run {found.pk}: {found.get_step_display().lower()}. Tokens: "
            f"{budget.tokens:,} of {found.most_tokens:,}."
        )
        print_text("\n".join([*lines, *warnings, *([f"Error: {error}"] if error else [])]))
    return 1 if error else 0
