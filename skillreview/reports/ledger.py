"""Stored trials and opinions, put together into each case's result."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from django.db.models import Model, QuerySet

from skillreview.formats.cases import Case
from skillreview.formats.record import Result
from skillreview.library.exam import Pair, Sitting, opinion_key
from skillreview.messages import Message, say
from skillreview.method.marks import Attempt, Mark, Standing, worst
from skillreview.models import Opinion, Repository, Trial
from skillreview.models.evals import PASTED
from skillreview.models.round import BATCH

WAITS_FOR_SCRIPTS = say("It waits for scripts to be allowed.")


class Graded(NamedTuple):
    case: Case
    trial: Trial
    marks: list[Mark]  # of the objective checks
    by_model: Opinion | None
    by_person: Opinion | None

    @property
    def opinion(self) -> Opinion | None:
        return self.by_person or self.by_model

    @property
    def objective(self) -> Result:
        """By the checks that have run."""
        return (
            "error"
            if self.trial.error
            else worst(m.result for m in self.marks if m.result != "pending")
        )

    @property
    def settled(self) -> Result:
        """By the checks that passed or failed."""
        return (
            "error"
            if self.trial.error
            else worst(m.result for m in self.marks if m.result in ("pass", "fail"))
        )

    @property
    def awaits_opinion(self) -> bool:
        """A failed check settles it, so nobody need read that output."""
        has_one = self.opinion and worst(mark.result for mark in self.opinion.marks) != "error"
        return self.case.needs_opinion and not has_one and self.objective in ("pass", "pending")

    @property
    def attempt(self) -> Attempt:
        if self.objective in ("fail", "error") or self.trial.marks_data is None:
            # An outage is the model's doing, and a checker that breaks is not.
            is_checker = self.objective == "error" and not self.trial.error
            return Attempt(self.objective, self.trial.is_by_model and not is_checker)
        results = [mark.result for mark in self.marks]
        if self.case.needs_opinion:
            results.append(
                worst(mark.result for mark in (self.opinion.marks if self.opinion else ()))
            )
        is_models_word = self.by_model is not None and self.by_person is None
        return Attempt(worst(results), self.trial.is_by_model or is_models_word)

    @property
    def all_marks(self) -> list[Mark]:
        return [*self.marks, *(self.opinion.marks if self.opinion else ())]


class Run(NamedTuple):
    """A sitting's repeats by one runner."""

    sitting: Sitting
    repeats: list[Graded]

    @property
    def standing(self) -> Standing:
        checked = (Attempt(g.settled, g.trial.is_by_model) for g in self.repeats)
        return Standing(
            [graded.attempt for graded in self.repeats],
            [each for each in checked if each.result != "pending"],
        )

    @property
    def has_output(self) -> bool:
        return any(not graded.trial.error for graded in self.repeats)

    @property
    def runner(self) -> str:
        return self.repeats[0].trial.runner if self.repeats else ""

    @property
    def graders(self) -> str:
        marks = (mark for graded in self.repeats for mark in graded.all_marks)
        return "+".join(dict.fromkeys(mark.grader for mark in marks if mark.result != "pending"))

    @property
    def failure_class(self) -> str:
        """Of a chain. Where every step did its part and the result is wrong, it is a hand-off."""
        failed = (g.trial.legs for g in self.repeats if g.attempt.result == "fail")
        return next((legs[-1].failure or "hand-off" for legs in failed if legs), "")

    def waits_for_scripts(self, repository: Repository) -> bool:
        case = self.sitting.case
        if not case.runs_scripts or self.standing.result != "pending":
            return False
        has_output = self.sitting.is_free or case.runs_commands or bool(self.repeats)
        return has_output and not repository.runs_scripts

    def cause(self, repository: Repository) -> Message | None:
        """Why it did not pass."""
        result = self.standing.result
        if result == "pass":
            return None
        if self.standing.is_flaky:
            passed, failed = self.standing.count("pass"), self.standing.count("fail")
            return say(
                "It is flaky. Passes: %(passed)s. Failures: %(failed)s.",
                passed=passed,
                failed=failed,
            )
        if self.waits_for_scripts(repository):
            return WAITS_FOR_SCRIPTS
        for graded in (graded for graded in self.repeats if graded.attempt.result == result):
            if graded.trial.error:
                return Message(*graded.trial.error)
            for mark in (alike := [mark for mark in graded.all_marks if mark.result == result]):
                if result == "fail" and len(alike) > 1:
                    return say(
                        "Not met: %(check)s. %(cause)s Other checks that failed: %(count)s.",
                        check=mark.claim,
                        cause=mark.detail or "",
                        count=len(alike) - 1,
                    )
                if result == "fail":
                    return say(
                        "Not met: %(check)s. %(cause)s",
                        check=mark.claim,
                        cause=mark.detail or "",
                    )
                if mark.detail:
                    return mark.detail
            if graded.awaits_opinion:
                return (
                    say("It needs a model or a person to grade it.")
                    if graded.case.asks_model
                    else say("It needs a person to grade it.")
                )
        return (
            say("It has not been run.")
            if self.sitting.is_free
            else say("It needs a model to run it, or a pasted output.")
        )


class Ledger:
    """It reads each sitting's results once, so make a new one after running cases."""

    def __init__(self, repository: Repository, sittings: Iterable[Sitting] = ()) -> None:
        self.repository = repository
        self._trials: dict[str, list[Trial]] = {}
        self._opinions: dict[tuple[str, int | None], Opinion] = {}
        self._opinion_keys: set[str] = set()
        self.load(sittings)

    def load(self, sittings: Iterable[Sitting]) -> None:
        sittings = list(sittings)
        unread: dict[str, list[Trial]] = {s.key: [] for s in sittings if s.key not in self._trials}
        self._trials |= unread
        if unread:
            for trial in rows_with(self.repository.trials.defer("text"), "key", list(unread)):
                unread[trial.key].append(trial)
        keys = {
            opinion_key(sitting.case, trial.output_digest)
            for sitting in sittings
            if sitting.case.needs_opinion
            for trial in self._trials[sitting.key]
        }
        if keys := keys - self._opinion_keys:
            self._opinion_keys |= keys
            for opinion in rows_with(self.repository.opinions.order_by("id"), "key", list(keys)):
                self._opinions[opinion.key, None if opinion.is_person else opinion.repeat] = opinion

    def run_by(self, sitting: Sitting, runner: str) -> Run:
        trials = sorted(
            (t for t in self._trials[sitting.key] if t.runner == runner), key=lambda t: t.repeat
        )
        return Run(sitting, [self._graded(sitting.case, trial) for trial in trials])

    def run(self, sitting: Sitting) -> Run:
        return self.runs(Pair(None, sitting))[1]

    def runs(self, pair: Pair) -> tuple[Run | None, Run]:
        """Both sides by one runner. Changing the model does not make a result go away."""
        sides = [sitting for sitting in (pair.before, pair.after) if sitting]
        newest: dict[str, int] = {}
        for trial in (trial for sitting in sides for trial in self._trials[sitting.key]):
            newest[trial.runner] = max(trial.pk, newest.get(trial.runner, 0))
        choices = {
            runner: [self.run_by(side, runner) for side in sides] for runner in newest or [""]
        }

        def merit(runner: str) -> tuple[object, ...]:
            measured = [run.standing.is_measured for run in choices[runner]]
            has_output = any(run.has_output for run in choices[runner])
            return all(measured), measured, has_output, runner != PASTED, newest[runner]

        runs = choices[max(choices, key=merit) if len(choices) > 1 else next(iter(choices))]
        # Someone with no key can paste the side that the model never ran.
        pasted = choices.get(PASTED, runs)
        runs = [
            other if other.repeats and not run.has_output else run
            for run, other in zip(runs, pasted, strict=True)
        ]
        return runs[0] if pair.before else None, runs[-1]

    def _graded(self, case: Case, trial: Trial) -> Graded:
        if not case.needs_opinion or trial.error:
            return Graded(case, trial, trial.marks, None, None)
        key = opinion_key(case, trial.output_digest)
        by_model = self._opinions.get((key, trial.repeat)) if case.asks_model else None
        return Graded(case, trial, trial.marks, by_model, self._opinions.get((key, None)))


def awaiting_opinion(runs: Iterable[Run]) -> dict[tuple[str, str], Graded]:
    """One for each case and output, however many sittings gave it."""
    repeats = (graded for run in runs for graded in run.repeats if graded.awaits_opinion)
    return {(graded.case.digest, graded.trial.output_digest): graded for graded in repeats}


def rows_with[M: Model](rows: QuerySet[M], field: str, values: Sequence[str | int]) -> Iterator[M]:
    unique = list(dict.fromkeys(values))
    for start in range(0, len(unique), BATCH):
        yield from rows.filter(**{f"{field}__in": unique[start : start + BATCH]})
