"""Eval results, as a skill's log and meta file record them."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from skillreview import limits
from skillreview.decisions.draft import Changes, Draft
from skillreview.formats import layout, results_log
from skillreview.formats.log_cells import Risk
from skillreview.formats.meta import Rate
from skillreview.formats.record import Result
from skillreview.formats.results_log import MEASURED, NOT_MEASURED
from skillreview.messages import Refused, say

_NEW_LOGS = (layout.RESULTS, "eval-results.tsv", "skillreview-results.tsv")


class Measured(NamedTuple):
    id: str
    type: str
    risk: Risk | None
    result: Result
    graders: str
    note: str

    @property
    def is_settled(self) -> bool:
        return self.result in ("pass", "fail")


def pass_rates(results: Sequence[Measured]) -> dict[str, Rate]:
    """Only what passed or failed counts, so a type with neither has no rate."""
    measured = Counter(each.type for each in results if each.is_settled)
    passed = Counter(each.type for each in results if each.result == "pass")
    return {kind: Rate(passed[kind], count) for kind, count in measured.items()}


def logged(
    draft: Draft,
    folder: str,
    results: Sequence[Measured],
    about: Mapping[str, str],
    time: datetime,
    other_logs: Container[str],
) -> Changes:
    """A case with no result is logged as pending, or its last pass would stand for this version."""
    path, text = log_of(draft, folder, other_logs)
    rows = (
        {
            **about,
            "date": time.date().isoformat(),
            "eval_id": each.id,
            "eval_type": each.type,
            "severity": each.risk or "",
            "pass": each.result if each.is_settled else "pending",
            "grader_mode": each.graders,
            "notes": (MEASURED if each.is_settled else NOT_MEASURED) + each.note,
        }
        for each in results
    )
    return draft.edited(path, results_log.append(text, rows))


def log_of(draft: Draft, folder: str, other_logs: Container[str]) -> tuple[str, str]:
    """The skill's log of evals. An optimiser's log is its own, whether committed or not."""
    skill = draft.skill(folder)
    names = filter(layout.is_results_log, skill.own_files)
    for name in sorted(names, key=lambda name: (name.count("/"), len(name), name)):
        path = layout.join(folder, name)
        try:
            if "fixtures/" not in name and results_log.takes_results(
                text := draft.text(path, limits.LOG_BYTES)
            ):
                return path, text
        except Refused:
            continue
    for name in _NEW_LOGS:
        path = layout.join(folder, name)
        if path not in other_logs and not skill.find(name):
            return path, ""
    raise Refused(
        say("%(path)s cannot take eval results. Nothing was written. Fix or move it.", path=path)
    )
