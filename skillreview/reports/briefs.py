"""What a run's proposer, builder and goal judge are told. No held-out case gets in here."""

from collections.abc import Sequence

from skillreview.decisions.lessons import standing
from skillreview.formats import layout
from skillreview.library.snapshot import Snapshot
from skillreview.messages import Message, Unreadable
from skillreview.method.optimising import Reading
from skillreview.models import Attempt, Feedback, Lane, Round, State
from skillreview.reports.ledger import Run

MOST_TRACES = 8
MOST_REJECTIONS = 8
OUTPUT_CHARACTERS = 1_500
LESSON_CHARACTERS = 3_000


def traces(runs: Sequence[Run], feedback: str) -> str:
    wanted = {Feedback.FAILURES: ["fail"], Feedback.SUCCESSES: ["pass"]}.get(
        Feedback(feedback), ["fail", "pass"]
    )
    chosen = [
        run
        for result in wanted
        for run in [r for r in runs if r.standing.result == result][: MOST_TRACES // len(wanted)]
    ]
    return "\n\n".join(map(_trace, chosen))


def _trace(run: Run) -> str:
    case, graded = run.sitting.case, run.repeats[0]
    marks = (
        f"- {mark.result}: {mark.claim} {mark.detail or ''}"[:500] for mark in graded.all_marks
    )
    output = (
        f"(the file {case.path})"
        if case.source == "target"
        else graded.trial.text[:OUTPUT_CHARACTERS]
    )
    return "\n".join(
        [
            f"Case {case.id}: {run.standing.result}",
            f"Prompt: {case.prompt[:OUTPUT_CHARACTERS]}",
            f"Output: {output}",
            *marks,
        ]
    )


def outputs(runs: Sequence[Run]) -> str:
    produced = [
        run for run in runs if run.sitting.source in ("model", "command") and run.has_output
    ][:MOST_TRACES]
    return "\n\n".join(
        f"Prompt: {run.sitting.case.prompt[:OUTPUT_CHARACTERS]}\nOutput: "
        f"{run.repeats[0].trial.text[: 2 * OUTPUT_CHARACTERS]}"
        for run in produced
    )


def rejections(lane: Lane, attempt: Attempt) -> str:
    """From this run, from earlier ones and from reviewers, with the latest last."""
    rounds = lane.skill.rounds.filter(state__in=[State.REVERTED, State.DROPPED]).order_by(
        "-position"
    )
    lines = [f"- “{round.subject}”: {_why_rejected(round)}" for round in rounds[:MOST_REJECTIONS]][
        ::-1
    ]
    for earlier in lane.attempts.filter(number__lt=attempt.number).select_related("round"):
        title = (earlier.proposal or {}).get("proposed_change", "")
        if earlier.round is None and earlier.note:
            lines.append(f"- “{title}” was not applied: {Message(*earlier.note)}")
        elif (
            earlier.round
            and earlier.round.state == State.REVIEW
            and (earlier.parent_id == attempt.parent_id or not earlier.outcome.is_win)
        ):
            lines.append(f"- “{title}” has been proposed already. Try something else.")
    return "\n".join(lines[-2 * MOST_REJECTIONS :])


def _why_rejected(round: Round) -> str:
    record, measure = round.stored_record, round.measure
    reasons = (
        [f"The reviewer said: {record.decisions[-1].reason}"]
        if record and record.decisions and record.decisions[-1].reason
        else []
    )
    reasons += [f"A comment: {text}" for text in round.comments.values_list("text", flat=True)[:2]]
    if round.evals and any(case.change == "broken" for case in round.evals.cases):
        reasons.append("It broke a case that had passed.")
    if measure:
        reasons.append(f"The goal's number went from {measure.before} to {measure.after}.")
    reasons += [
        f"A judge said: {vote.explanation}"
        for vote in (round.panel.votes if round.panel else ())
        if vote.choice == "worse"
    ][:2]
    return " ".join(" ".join(reasons).split())[:1_500] or "No reason was given."


def goal(lane: Lane, skill: Snapshot, reading: Reading) -> str:
    wanted, lines = lane.goal, [f"Reach this goal. {lane.goal.description}"]
    if wanted.command:
        side = "at least" if wanted.at_most is None else "at most"
        lines.append(
            f"`{' '.join(wanted.command)}` gives {reading.number:g}, and must give {side} "
            f"{wanted.threshold:g}."
        )
    marks = lane.readings.get(skill.digests.content) or [None] * len(wanted.criteria)
    for criterion, mark in zip(wanted.criteria, marks, strict=True):
        lines.append(
            f"- {criterion}"
            + (f" Scored {mark['score']} of 10: {mark['explanation']}" if mark else "")
        )
    return "\n".join(lines)


def change(attempt: Attempt) -> str:
    proposal = attempt.proposal or {}
    return (
        f"Problem: {proposal['problem']}\nChange: {proposal['proposed_change']}\nTarget: "
        f"{(attempt.target or {})['brief']}"
    )


def lessons(skill: Snapshot) -> str:
    return "\n".join(
        _text(skill, name)[-LESSON_CHARACTERS:] for name in (layout.LEARNINGS, layout.CASE_HISTORY)
    ).strip()


def lesson_lines(skill: Snapshot) -> list[str]:
    return standing(_text(skill, layout.LEARNINGS))


def _text(skill: Snapshot, name: str) -> str:
    try:
        return (
            skill.read(found).decode(errors="replace").replace("\0", "")
            if (found := skill.find(name))
            else ""
        )
    except Unreadable:
        return ""
