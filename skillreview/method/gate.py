"""The ratchet: what a round did to each case, and what that means for keeping it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

from skillreview.formats.log_cells import Risk
from skillreview.formats.record import CaseResult, Change, Evals
from skillreview.messages import Message, first_few, say
from skillreview.method.advice import Advice
from skillreview.method.marks import Standing

REPEATS = 3
LEAST_CASES_FOR_BETA = 3
MOST_DRY_RUN_SHARE = 0.3
MOST_IDS_NAMED = 10
LOST: tuple[Change, ...] = ("broken", "unconfirmed", "unanswered")  # it passed on the base

_ORDER = get_args(Change)


class Concern(NamedTuple):
    """Something that a person must acknowledge before keeping a round."""

    rule: str
    message: Message
    causes: Sequence[tuple[str, str]] = ()  # the id and title of each other round that is to blame


class DryRuns(NamedTuple):
    dry: int
    total: int

    @property
    def is_unreliable(self) -> bool:
        return self.dry > MOST_DRY_RUN_SHARE * self.total + 1e-9


def is_at_least(risk: Risk | None, least: Risk = "high") -> bool:
    """A case that states no risk counts as high."""
    return get_args(Risk).index(risk or "high") >= get_args(Risk).index(least)


def change(before: Standing, after: Standing) -> Change:
    if after.is_flaky or (before.is_flaky and after.result != "pass"):
        return "flaky"
    if before.result == "pass" and after.result != "pass":
        # A model's outage says nothing of the round. A fixture or script that broke does.
        if after.result == "pending" or (after.result == "error" and after.is_by_model):
            return "unanswered"
        is_once = (s.is_by_model and s.count(s.result) < REPEATS for s in (before, after))
        return "unconfirmed" if after.result == "fail" and any(is_once) else "broken"
    # Ungraded prose, or a checker that cannot run, must not hide a check that passed and now fails.
    if not before.is_measured and before.objective and after.result in ("fail", "error"):
        by_checks = change(Standing(before.objective), Standing(after.objective))
        if by_checks in ("broken", "unconfirmed", "flaky"):
            return by_checks
    if after.result == "pass":
        return (
            "fixed"
            if before.result in ("fail", "error") and not (before.is_flaky or _is_outage(before))
            else "passing"
        )
    return (
        "failing" if after.result == "fail" else "error" if after.result == "error" else "not-run"
    )


def _is_outage(standing: Standing) -> bool:
    return standing.result == "error" and standing.is_by_model


def rank(case: CaseResult) -> tuple[int, bool]:
    return _ORDER.index(case.change), not is_at_least(case.risk)


def blocking(cases: Iterable[CaseResult], least: Risk = "high") -> list[CaseResult]:
    return [case for case in cases if case.change in LOST and is_at_least(case.risk, least)]


def why_blocked(cases: Sequence[CaseResult]) -> Message | None:
    found = blocking(cases)
    if ids := _ids(found, "broken"):
        return say(
            "The gate blocks keep. These high-risk cases passed before, and no longer do: %(ids)s.",
            ids=ids,
        )
    if ids := _ids(found, "unconfirmed"):
        return say(
            "The gate blocks keep until these high-risk cases, which passed and now "
            "fail, have been repeated: %(ids)s.",
            ids=ids,
        )
    if ids := _ids(found, "unanswered"):
        return say(
            "The gate blocks keep. These high-risk cases passed before, and have no "
            "result now: %(ids)s. Run them, or paste and grade their outputs.",
            ids=ids,
        )
    return None


def broken(cases: Iterable[CaseResult]) -> list[str]:
    """The ids of the high-risk cases that are known to have broken."""
    return list(dict.fromkeys(case.id for case in blocking(cases) if case.change == "broken"))


def inherited(ids: Sequence[str], causes: Sequence[tuple[str, str]]) -> Concern:
    message = say(
        "An earlier round that was not kept broke these cases: %(ids)s. "
        "That is by their checks as they were then. The release holds that edit too.",
        ids=named(ids),
    )
    return Concern("inherited", message, causes)


def includes_blocked(round: str) -> Message:
    return say(
        "The release includes the later round %(round)s, which the gate blocks.", round=round
    )


def warning(cases: Sequence[CaseResult]) -> Message | None:
    ids = _ids((case for case in cases if case.risk == "medium"), *LOST)
    return (
        say("These medium-risk cases passed before, and do not now: %(ids)s.", ids=ids)
        if ids
        else None
    )


def concerns(cases: Sequence[CaseResult]) -> list[Concern]:
    high = [case for case in cases if is_at_least(case.risk)]
    unrun = [case for case in cases if case.change == "not-run"]
    flaky, errors = _ids(high, "flaky"), _ids(high, "error")
    held = _ids(case for case in unrun if case.waits_for_scripts)
    skipped = _ids(case for case in unrun if case.risk == "high" and not case.waits_for_scripts)
    found = [
        Concern("flaky", say("These cases are flaky: %(ids)s.", ids=flaky)),
        Concern("error", say("These cases could not be graded: %(ids)s.", ids=errors)),
        Concern("scripts", say("These cases wait for scripts to be allowed: %(ids)s.", ids=held)),
        Concern("not-run", say("These high-risk cases have no result: %(ids)s.", ids=skipped)),
    ]
    return [concern for concern in found if concern.message.values["ids"]]


def advise(panel: Advice | None, evals: Evals | None) -> Advice | None:
    """The gate comes first. A fixed target lifts the panel's advice, and a broken case caps it."""
    cases = evals.cases if evals else []
    if blocked := why_blocked(cases):
        return Advice("revert" if _ids(blocking(cases), "broken") else "unsure", blocked)
    if panel is None or evals is None:
        return panel
    verdict, more = panel.verdict, []
    if evals.fixed_target and verdict != "keep":
        verdict = "unsure" if verdict == "revert" else "keep"
        more.append(
            say(
                "Its target, %(id)s, now passes, which lifts the advice a step.",
                id=evals.fixed_target,
            )
        )
    if verdict == "keep" and (ids := _ids(cases, "broken", "unconfirmed")):
        verdict = "unsure"
        more.append(say('It breaks %(ids)s, so the advice stops at "unsure".', ids=ids))
    return Advice(verdict, panel.reason, tuple(more))


def suggested_maturity(maturity: str, results: Sequence[str]) -> str | None:
    is_ready = len(results) >= LEAST_CASES_FOR_BETA and set(results) == {"pass"}
    return "beta" if is_ready and maturity.lower() == "draft" else None


def _ids(cases: Iterable[CaseResult], *changes: Change) -> str:
    ids = list(dict.fromkeys(case.id for case in cases if not changes or case.change in changes))
    return named(ids)


def named(ids: Iterable[str]) -> str:
    """A bare number would read as a count."""
    return first_few(["#" * id.isdecimal() + id for id in ids], MOST_IDS_NAMED)
