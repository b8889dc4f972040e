"""A run, as `optimize` prints it."""

from skillreview.commands.output import print_json, print_text
from skillreview.commands.round_output import as_line
from skillreview.messages import Message
from skillreview.method.optimising import BUDGETS, FAULTS, STOPS
from skillreview.models import Lane, Round, Run
from skillreview.reports import runs
from skillreview.reports.round_json import as_json


def baselines(run: Run) -> list[str]:
    lines = []
    for lane in run.lanes.select_related("skill"):
        if not lane.baseline:
            continue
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


def print_run(run: Run, as_object: bool) -> int:
    """Returns the exit status."""
    budget, rounds = runs.budget(run), list(runs.rounds(run))
    accounts = {
        lane: list(map(str, runs.account(lane, list(lane.attempts.all()))))
        for lane in run.lanes.select_related("skill")
    }
    error = _error(run, accounts, rounds)
    warnings = [f"{budget.share:.0%} of the budget is spent."] * budget.is_nearly_spent
    if as_object:
        skills = [
            {
                "skill": lane.skill.path,
                "stop_reason": lane.stop or None,
                "account": account,
                "regression": lane.final or None,
            }
            for lane, account in accounts.items()
        ]
        result = {
            "run": run.pk,
            "step": run.step,
            "stop_reason": runs.stop_reason(run) or "needs_confirmation",
            "tokens": budget.tokens,
            "dollars": budget.dollars,
            "rounds": list(map(as_json, rounds)),
            "skills": skills,
            "warnings": warnings,
        }
        print_json(result | ({"error": error} if error else {}))
    else:
        lines = [f"{lane.skill.path}: {' '.join(told)}" for lane, told in accounts.items() if told]
        lines += [f"{as_line(round)}  advice: {round.advice or 'none'}" for round in rounds]
        lines.append(
            f"Run {run.pk}: {run.get_step_display().lower()}. "
            f"Tokens: {budget.tokens:,} of {run.most_tokens:,}."
        )
        print_text("\n".join([*lines, *warnings, *([f"Error: {error}"] if error else [])]))
    return 1 if error else 0


def _error(run: Run, accounts: dict[Lane, list[str]], rounds: list[Round]) -> str:
    """A halt, else a case that the kept rounds broke, else a skill that got nowhere."""
    if run.halt:
        cause = Message(*run.halt_cause) if run.halt_cause else ""
        return f"{STOPS[run.halt]} {cause} Go on with --resume {run.pk}."
    for lane in accounts:
        if broken := (lane.final or {}).get("broken"):
            return (
                f"{lane.skill.path}: these cases passed at the baseline, and do not now: "
                f"{', '.join(broken)}."
            )
    for lane, account in accounts.items():
        is_fruitless = not any(round.skill_id == lane.skill_id and round.advice for round in rounds)
        if (
            lane.stop == "cannot_start"
            or (lane.stop in FAULTS and is_fruitless)
            or (lane.stop in BUDGETS and not rounds)
        ):
            return f"{lane.skill.path}: {' '.join(account[:2])}"
    return ""
