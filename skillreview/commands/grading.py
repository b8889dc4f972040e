"""What `grade` and `gate --base` share: leave to run scripts, running cases, and printing them."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import NamedTuple

from skillreview.actions import asking as requests
from skillreview.actions.evals import set_scripts
from skillreview.commands import asking
from skillreview.commands.output import progress_bar
from skillreview.formats.record import CaseResult
from skillreview.jobs.grading.free import run_free
from skillreview.library.exam import Pair, sittings_of
from skillreview.messages import Message, Refused, say
from skillreview.models import ModelSettings, Repository, Round, Scripts, Skill
from skillreview.reports import case_work, estimates
from skillreview.reports.case_work import Order
from skillreview.reports.ledger import Ledger, Run


class Job(NamedTuple):
    order: Order
    pairs: list[Pair]
    skill: Skill | None = None
    round: Round | None = None


def allow_scripts(repository: Repository, options: Namespace) -> None:
    if options.allow_unsandboxed_scripts:
        set_scripts(repository, Scripts.UNSANDBOXED)
    elif options.allow_scripts and repository.scripts != Scripts.UNSANDBOXED:
        try:
            set_scripts(repository, Scripts.SANDBOXED)
        except Refused as refusal:
            raise Refused(
                say(
                    "%(cause)s To run them with all of your own rights, pass "
                    "--allow-unsandboxed-scripts.",
                    cause=refusal.message,
                )
            ) from None


def estimate(repository: Repository, jobs: Sequence[Job]) -> estimates.Estimate:
    settings = ModelSettings.load()
    work = (
        each
        for job in jobs
        for each in case_work.outstanding(Ledger(repository), settings, job.order, job.pairs)
    )
    return estimates.for_cases(settings, work)


def carry_out(repository: Repository, jobs: Sequence[Job], *, with_model: bool) -> Message | None:
    """The free cases first. Returns why the model's part could not finish, if it could not."""
    with progress_bar() as progress:
        sittings = [sitting for job in jobs for sitting in sittings_of(job.pairs)]
        repeats = max((job.order.repeats for job in jobs), default=1)
        run_free(repository, sittings, repeats=repeats, again=True, progress=progress)
    if not with_model:
        return None
    settings, ledger = ModelSettings.load(), Ledger(repository)
    work = [case_work.outstanding(ledger, settings, job.order, job.pairs) for job in jobs]
    wanted = [
        task
        for job, due in zip(jobs, work, strict=True)
        for task in case_work.tasks(job.order, due, job.skill, job.round)
    ]
    if not wanted:
        return None
    if settings.missing:
        print(f"Cases that need a model: {len(wanted)}. {settings.missing}", file=sys.stderr)
        return None
    tasks = asking.carry_out(
        repository,
        estimates.for_cases(settings, (each for due in work for each in due)),
        lambda batch: requests.grade(repository, wanted, command_batch=batch),
    )
    return asking.first_failure(tasks)


def as_json(
    repository: Repository, skill: str, run: Run, compared: CaseResult | None = None
) -> dict[str, object]:
    case, standing, cause = run.sitting.case, run.standing, run.cause(repository)
    found: dict[str, object] = {
        "skill": skill,
        "id": case.id,
        "result": standing.result,
        "type": case.type,
        "risk": case.risk,
        "runner": run.runner or None,
        "graders": run.graders.split("+") if run.graders else [],
        "repeats": len(run.repeats),
        "flaky": standing.is_flaky,
        "message": str(cause) if cause else None,
        "failure_class": run.failure_class or None,
    }
    return found | (
        compared.model_dump(include={"before", "change", "is_own", "is_same_output"})
        if compared
        else {}
    )


def as_line(case: dict[str, object]) -> str:
    result = "flaky" if case["flaky"] else case["result"]
    change = f"{case['change']:<11} {case['before'] or 'new':>7} → " if "change" in case else ""
    notes = [
        *filter(None, [case["failure_class"] and f"({case['failure_class']})", case["message"]]),
        *["By the round's own case or checker."] * bool(case.get("is_own")),
        *["Same output on both sides."] * bool(case.get("is_same_output") and case["runner"]),
    ]
    note = " ".join(" ".join(map(str, notes)).split())
    return f"  {change}{result:<8} {case['id']}  {note}".rstrip()
