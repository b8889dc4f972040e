"""What the cases' plain rules say of a version. No script or model runs, so a page can ask."""

from collections.abc import Iterator

from skillreview.formats import traces
from skillreview.library.exam import Exam
from skillreview.library.snapshot import Snapshot
from skillreview.method import marks
from skillreview.method.gate import is_at_least
from skillreview.method.marks import Mark


def high_risk_breaks(before: Snapshot, after: Snapshot) -> list[str]:
    exam = Exam(before)
    ids = dict.fromkeys(id for id, _ in newly_failing(exam, after))
    return [id for id in ids if is_at_least(exam.cases[id].risk)]


def newly_failing(exam: Exam, after: Snapshot) -> Iterator[tuple[str, Mark]]:
    changed = {path for path, _ in exam.skill.listing.items() ^ after.listing.items()}
    for id, case in exam.cases.items():
        if after.spelling_of(case.path) in changed:
            old, new = (rule_marks(exam, side, id) for side in (exam.skill, after))
            if old and all(mark.result != "fail" for mark in old):
                yield from ((id, mark) for mark in new if mark.result == "fail")


def rule_marks(exam: Exam, after: Snapshot, id: str) -> list[Mark]:
    case = exam.cases.get(id)
    path = after.spelling_of(case.path) if case else ""
    if case is None or path not in after.listing:
        return []
    output = traces.read(after.read(path).decode(errors="replace"))
    return [marks.by_rule(check, output) for check in case.checks]
