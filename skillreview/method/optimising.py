"""The rules of a run: budgets, held-out cases, the frontier, and when to stop."""

from collections.abc import Collection, Sequence
from hashlib import sha256
from typing import NamedTuple

from skillreview.messages import Message, say
lazy from skillreview.formats.goal import Goal

FRONTIER = 3
ROUNDS_WITHOUT_GAIN = 3
LEAST_CASES_TO_SPLIT = 6
WARNING_SHARE = 0.8


class Preset(NamedTuple):
    name: Message
    rounds: int  # for each skill
    tokens: int
    target: int
    least_gain: int  # as a percentage of the target
    tokens_are_per_skill: bool = False


PRESETS = {
    "standard": Preset(say("Standard"), 3, 250_000, 80, 1, tokens_are_per_skill=True),
    "coverage": Preset(say("Test coverage"), 20, 500_000, 85, 1),
    "design": Preset(say("Interface design"), 10, 200_000, 80, 3),
    "refactoring": Preset(say("Refactoring"), 15, 300_000, 90, 1),
    "copy": Preset(say("Copy"), 5, 100_000, 85, 5),
}

STOPS = {
    "goal_reached": say("The goal is reached."),
    "round_limit": say("It has used all its rounds."),
    "token_limit": say("The next call could overrun the run's tokens."),
    "money_limit": say("The next call could overrun the run's money."),
    "no_gain": say("Three rounds in a row brought no gain."),
    "slight_wins": say("Two wins in a row were only slight."),
    "small_gain": say("The measured gain fell below the minimum."),
    "bad_answers": say("The model's answers could not be used."),
    "invalid_edits": say("The model's edits broke the rules, and were not applied."),
    "repeated_edit": say("The model kept making an edit that had been tried."),
    "cannot_start": say("It could not start."),
    "cancelled": say("It was cancelled."),
    "daily_budget": say("Today's budget is used up."),
    "model_error": say("The model could not be reached."),
    "interrupted": say("It was interrupted."),
    "paused": say("It is paused."),
}
BUDGETS = ("token_limit", "money_limit")
FAULTS = ("bad_answers", "invalid_edits", "repeated_edit")


class Reading(NamedTuple):
    """How a version does on the goal. None is unmeasured."""

    number: float | None = None
    mark: float | None = None  # out of 100, on the criteria


class Outcome(NamedTuple):
    fault: str = ""  # why there is no round
    is_win: bool = False  # its advice is keep
    is_slight: bool = False
    gain: float | None = None  # as a percentage of the target
    reaches_goal: bool = False


class Split(NamedTuple):
    validation: list[str]
    test: list[str]


def split(ids: Sequence[str], shown: Collection[str]) -> Split:
    """By each id's own hash, so that adding a case moves no other. `shown` are never held out."""
    hashes = {id: int(sha256(id.encode()).hexdigest(), 16) for id in ids if id not in shown}
    if len(ids) < LEAST_CASES_TO_SPLIT or len(hashes) < 3:
        return Split([], [])
    groups: list[list[str]] = [[], [], []]
    for id in sorted(hashes, key=hashes.__getitem__):
        groups[min(hashes[id] % 4, 2)].append(id)
    for group in groups:
        if not group:
            group.append(max(groups, key=len).pop())
    return Split(groups[0], groups[1])


def is_reached(goal: Goal, reading: Reading) -> bool:
    number, mark = reading
    is_near = number is not None and signed(goal, number) >= signed(goal, goal.threshold)
    is_good = mark is not None and mark >= goal.pass_mark
    return goal.is_measured and (is_near or not goal.command) and (is_good or not goal.criteria)


def signed(goal: Goal, number: float) -> float:
    """Higher is better."""
    return number if goal.at_most is None else -number


def gain(goal: Goal, before: Reading, after: Reading) -> float | None:
    """The larger of the two kinds of gain."""
    gains = []
    if before.number is not None and after.number is not None:
        scale = abs(goal.threshold) or abs(before.number) or 1
        gains.append(100 * signed(goal, after.number - before.number) / scale)
    if before.mark is not None and after.mark is not None:
        gains.append(100 * (after.mark - before.mark) / goal.pass_mark)
    return max(gains, default=None)


def stop_reason(outcomes: Sequence[Outcome], most_rounds: int, least_gain: float) -> str:
    """Empty means go on. With no measured goal, a gain is advice keep, never a higher total."""
    if not outcomes:
        return ""
    last, latest = outcomes[-1], outcomes[-ROUNDS_WITHOUT_GAIN:]
    is_stuck = len(latest) == ROUNDS_WITHOUT_GAIN and not any(each.is_win for each in latest)
    if last.is_win and last.reaches_goal:
        return "goal_reached"
    if (is_stuck or len(outcomes) >= most_rounds) and all(each.fault for each in latest[-2:]):
        return last.fault
    if len(outcomes) >= most_rounds:
        return "round_limit"
    if is_stuck:
        return "no_gain"
    if len(outcomes) > 1 and all(each.is_win and each.is_slight for each in outcomes[-2:]):
        return "slight_wins"
    return "small_gain" if last.is_win and last.gain is not None and last.gain < least_gain else ""


class Contender(NamedTuple):
    id: int
    parent: int | None
    merit: tuple[float, ...]


def frontier(contenders: Sequence[Contender]) -> list[Contender]:
    """The best three, given oldest first. A newcomer must beat the weakest, not just match it."""
    return sorted(contenders, key=lambda each: each.merit, reverse=True)[:FRONTIER]


def outranked(contenders: Sequence[Contender]) -> list[int]:
    """Those off the frontier that none on it stands on."""
    parents, needed = {each.id: each.parent for each in contenders}, set()
    for each in frontier(contenders):
        id: int | None = each.id
        while id is not None:
            needed.add(id)
            id = parents.get(id)
    return [each.id for each in contenders if each.id not in needed]
