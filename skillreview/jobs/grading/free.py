"""Runs all that costs nothing: a version's own outputs, and objective checks on any output."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from skillreview.jobs.grading.bench import Bench
from skillreview.library.exam import Sitting
from skillreview.messages import Message, Refused, say
from skillreview.models import Repository, Trial
from skillreview.models.inserts import ROWS_IN_AN_INSERT
from skillreview.reports.ledger import rows_with

SECONDS_BETWEEN_SAVES = 1
_RESULT = ["text", "tools", "legs_data", "output_digest", "error", "marks_data", "call"]


def run_free(
    repository: Repository,
    sittings: Sequence[Sitting],
    *,
    repeats: int = 1,
    again: bool = False,
    progress: Callable[[Message, int, int], None] | None = None,
) -> None:
    """A stored result is reused. `again` also tries the errors once more."""
    unique = list({sitting.key: sitting for sitting in sittings}.values())
    stored: dict[str, list[Trial]] = defaultdict(list)
    outputs = repository.trials.defer("text").order_by("id")
    for trial in rows_with(outputs, "output_key", [sitting.output_key for sitting in unique]):
        stored[trial.output_key].append(trial)
    by_key = {(t.key, t.runner, t.repeat): t for trials in stored.values() for t in trials}
    finished, saved_at = [], time.monotonic()
    with Bench(repository) as bench:
        for done, sitting in enumerate(unique):
            for trial in _due(bench, sitting, stored[sitting.output_key], by_key, repeats, again):
                if not trial.error:
                    trial.marks_data = bench.check(sitting, trial.output)
                finished.append(trial)
            if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                save(finished)
                finished, saved_at = [], time.monotonic()
                if progress:
                    progress(say("Running cases"), done, len(unique))
    save(finished)


def save(trials: Sequence[Trial]) -> None:
    Trial.objects.bulk_create(
        trials,
        update_conflicts=True,
        unique_fields=["repository", "key", "runner", "repeat"],
        update_fields=_RESULT,
        batch_size=ROWS_IN_AN_INSERT,
    )


def _due(
    bench: Bench,
    sitting: Sitting,
    same_output: list[Trial],
    by_key: dict[tuple[str, str, int], Trial],
    repeats: int,
    again: bool,
) -> Iterator[Trial]:
    repository = bench.repository
    if not sitting.is_free:  # an output that was paid for under other checks serves these too
        for (runner, repeat), old in {
            (t.runner, t.repeat): t for t in same_output if not t.error
        }.items():
            known = by_key.get((sitting.key, runner, repeat))
            if (
                known is None
                or known.error
                or known.output_digest != old.output_digest
                or _is_unfinished(known, repository, again)
            ):
                trial = Trial.of(repository, sitting, runner, repeat)
                trial.set_output(old.output)
                trial.call_id = old.call_id
                yield trial
        return
    if sitting.case.runs_commands and not repository.runs_scripts:
        return
    for repeat in range(1, repeats + 1):
        known = by_key.get((sitting.key, sitting.source, repeat))
        if known is None or _is_unfinished(known, repository, again):
            trial = Trial.of(repository, sitting, sitting.source, repeat)
            try:
                trial.set_output(bench.produce(sitting))
            except Refused as error:
                trial.error = error.message
            yield trial


def _is_unfinished(trial: Trial, repository: Repository, again: bool) -> bool:
    if trial.error:
        return again
    return trial.marks_data is None or any(
        (mark.result == "error" and again)
        or (mark.result == "pending" and mark.grader == "script" and repository.runs_scripts)
        for mark in trial.marks
    )
