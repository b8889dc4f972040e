import shlex
import sys
from argparse import ArgumentParser, Namespace

from skillreview.actions import asking as requests
from skillreview.actions import runs as actions
from skillreview.commands import asking, grading, run_output, script_options
from skillreview.commands.setup import open_repository
from skillreview.formats import goal as goals
from skillreview.formats.text import printable
from skillreview.jobs.land import land_pending
from skillreview.messages import BadInput, Refused, say
from skillreview.method.optimising import FRONTIER, PRESETS
from skillreview.models import Feedback, ModelSettings, Repository, Run, Task
from skillreview.models.asking import COMMAND
from skillreview.models.locks import is_free
from skillreview.reports import estimates, runs
from skillreview.reports.lookup import find_skill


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
    if options.resume is None:
        request = _request(repository, options)
        estimate = _estimate(repository, request)
        if options.estimate:
            return asking.print_estimate(estimate, options.json)
        _ask_to_start(request, estimate, options)
        found = actions.unfinished(repository, request)
    else:
        found = repository.runs.filter(pk=options.resume).first()
        if found is None:
            raise BadInput(say("This repository has no run %(id)s.", id=options.resume))
        request = _raised(found, options)
        if options.estimate:
            return asking.print_estimate(_estimate(repository, request), options.json)
    grading.allow_scripts(repository, options)

    def begin(batch: str) -> int:
        nonlocal found
        if found is None:
            found = actions.start(repository, request, batch=batch)
        else:
            _resume(found, batch, request)
        return found.lanes.count()

    tasks = asking.carry_out(repository, None, begin)
    assert found is not None
    found.refresh_from_db()
    if found.step == Run.Step.CONFIRM:
        print("\n".join(run_output.baselines(found)), file=sys.stderr)
        if _agrees(options, "Go on from this baseline?"):
            tasks = asking.carry_out(
                repository, None, lambda batch: _confirm(found, batch, options.save)
            )
    found.refresh_from_db()
    failed = tasks.filter(status=Task.Status.FAILED).first()
    # This does nothing to a run whose work is over.
    actions.pause(found, "interrupted", failed.failure if failed else None)
    return run_output.print_run(found, options.json)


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


def _raised(found: Run, options: Namespace) -> actions.Request:
    """The size of a run, with the budget that the options give it."""
    return actions.Request(
        list(found.lanes.values_list("skill", flat=True)),
        rounds=found.most_rounds,
        tokens=max(min(found.most_tokens, actions.MOST_TOKENS), options.max_tokens or 0),
        dollars=options.max_dollars,
    )


def _estimate(repository: Repository, request: actions.Request) -> estimates.Estimate:
    skills = repository.skills.filter(pk__in=request.skills)
    return estimates.for_run(ModelSettings.load(), skills, request.most_rounds, request.most_tokens)


def _ask_to_start(
    request: actions.Request, estimate: estimates.Estimate, options: Namespace
) -> None:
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


def _resume(found: Run, batch: str, request: actions.Request) -> None:
    if found.batch.startswith(COMMAND) and not is_free(found.batch):
        raise Refused(say("Another command is doing run %(id)s.", id=found.pk))
    actions.resume(
        found,
        batch=batch,
        more_tokens=max(0, request.most_tokens - found.most_tokens),
        more_dollars=max(0, (request.dollars or 0) - (found.most_dollars or 0)),
    )


def _agrees(options: Namespace, question: str) -> bool:
    if options.yes or not sys.stdin.isatty():
        return bool(options.yes)
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _confirm(found: Run, batch: str, saves: bool) -> int:
    actions.resume(found, batch=batch)
    actions.confirm(found, {}, {}, saves=saves, batch=batch)
    land_pending(found.repository)
    actions.advance(found)
    return found.lanes.count()
