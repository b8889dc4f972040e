"""A run's account of itself: why it stopped, what it tried, and how it keeps to good practice."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from skillreview.messages import Message, say
from skillreview.method.optimising import FAULTS, STOPS, WARNING_SHARE
from skillreview.models import Attempt, Lane, ModelSettings, Repository, Round, Run, Skill, State
from skillreview.reports import skills


class Budget(NamedTuple):
    tokens: int
    dollars: float | None  # None where a call has no price
    share: float
    is_estimate: bool  # an agent reports no tokens

    @property
    def is_nearly_spent(self) -> bool:
        return self.share >= WARNING_SHARE


class Practice(NamedTuple):
    name: Message
    finding: Message
    is_breached: bool = False


def weakest(repository: Repository, count: int) -> list[Skill]:
    return list(skills.library(repository).exclude(total=None)[:count])


def budget(run: Run) -> Budget:
    tokens, dollars = run.spent(counting_open_calls=False)
    share = max(tokens / run.most_tokens, dollars / run.most_dollars if run.most_dollars else 0)
    is_unpriced = run.calls.filter(dollars=None, open_until=None).exists()
    return Budget(
        tokens, None if is_unpriced else dollars, share, run.calls.filter(is_command=True).exists()
    )


def rounds(run: Run) -> QuerySet[Round]:
    return Round.objects.filter(attempt__lane__run=run).select_related("skill").in_order()


def stop_reason(run: Run) -> str:
    """The run's own, or a budget's, or else the one that most of its skills stopped for."""
    stops = Counter(run.lanes.exclude(stop="").values_list("stop", flat=True))
    budgets = [code for code in ("token_limit", "money_limit") if code in stops]
    return run.halt or next(iter([*budgets, *(code for code, _ in stops.most_common())]), "")


def tree(attempts: Sequence[Attempt]) -> list[tuple[int, Attempt]]:
    """Each attempt under the one that it builds on, with its depth."""
    own, children = {each.round_id for each in attempts}, defaultdict(list)
    for each in attempts:
        children[each.parent_id if each.parent_id in own else None].append(each)

    def below(parent: int | None, depth: int) -> Iterator[tuple[int, Attempt]]:
        for each in children.pop(parent, ()):
            yield depth, each
            yield from below(each.round_id, depth + 1) if each.round_id else ()

    return list(below(None, 0))


def account(lane: Lane, attempts: Sequence[Attempt]) -> list[Message]:
    if not lane.stop:
        return []
    lines = [STOPS[lane.stop], *([Message(*lane.stop_cause)] if lane.stop_cause else [])]
    done = [each for each in attempts if each.outcome_data]
    if done:
        wins, faults = (
            sum(each.outcome.is_win for each in done),
            sum(bool(each.outcome.fault) for each in done),
        )
        lines.append(
            say(
                "Tried: %(tried)s. Advised keep: %(wins)s. Not applied: %(faults)s.",
                tried=len(done),
                wins=wins,
                faults=faults,
            )
        )
    if done and not done[-1].outcome.is_win and done[-1].target:
        lines.append(
            say(
                "It stuck on: %(target)s.",
                target=str(Message(*done[-1].target["label"])).rstrip(".。"),
            )
        )
    return lines


def is_stuck(lane: Lane, attempts: Sequence[Attempt]) -> bool:
    has_stalled = lane.stop in ("no_gain", "slight_wins", "small_gain", *FAULTS)
    ended_badly = lane.stop == "round_limit" and bool(attempts) and not attempts[-1].outcome.is_win
    return (has_stalled or ended_badly) and not lane.wants_rewrite


def practices(run: Run) -> list[Practice]:
    settings, own = ModelSettings.load(), rounds(run)
    standing = own.filter(state__in=[State.REVIEW, State.KEPT])
    padded = sum(
        r.added - r.removed > 10 and not r.count_of("fixed") and not r.measure
        for r in standing
        if r.added is not None and r.removed is not None
    )
    unreliable = [
        lane.skill.name
        for lane in run.lanes.select_related("skill")[:50]
        if skills.dry_runs(lane.skill).is_unreliable
    ]
    errors = run.calls.exclude(error_code="").count()
    fell = [
        lane.skill.name
        for lane in run.lanes.select_related("skill").exclude(final=None)
        if lane.final
        and lane.baseline
        and any(
            new < old
            for old, new in zip(lane.baseline["cluster"], lane.final["cluster"], strict=True)
        )
    ]
    same_model = say("Judges are fresh, blind calls, though to the same model as the proposer's.")
    return [
        Practice(
            say("Judging its own edit"),
            same_model
            if settings.judge == settings.proposer
            else say("Judges are fresh, blind calls to another model."),
        ),
        Practice(
            say("Undoing with reset --hard"),
            say(
                "Impossible: nothing reaches a branch before you decide, and a revert is "
                "a new commit."
            ),
        ),
        Practice(
            say("Padding for points"),
            say(
                "Scores never decide. Rounds that grow by over ten lines with no "
                "measured gain: %(count)s.",
                count=padded,
            ),
            padded > 0,
        ),
        Practice(
            say("Scoring performance without prompts"),
            say("Impossible: dimension 8 comes only from running prompts."),
        ),
        Practice(
            say("Several dimensions in a round"),
            say("Each round names one, and has at most four edits."),
        ),
        Practice(
            say("Over 30%% dry runs"),
            say(
                "The run has none, but these skills' logs do: %(names)s.",
                names=", ".join(unreliable[:5]),
            )
            if unreliable
            else say("The run has no dry runs."),
            bool(unreliable),
        ),
        Practice(
            say("Skipping an error silently"),
            say("Failed calls: %(count)s. Each is listed under Usage.", count=errors),
            errors > 0,
        ),
        Practice(
            say("Ignoring the cluster"),
            say(
                "Workflow, failure modes or checkpoints fell in: %(names)s.",
                names=", ".join(fell[:5]),
            )
            if fell
            else say(
                "The proposer is told that workflow, failure modes and checkpoints move "
                "together. Phase 3 checks all three."
            ),
            bool(fell),
        ),
    ]
