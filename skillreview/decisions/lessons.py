"""What a decision leaves for the next attempt: the hypothesis, its outcome, and a lesson."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date

from skillreview.decisions.draft import Changes, Draft
from skillreview.formats import hypothesis, layout, meta
from skillreview.formats.record import Record
from skillreview.formats.text import line_end
from skillreview.library.snapshot import Snapshot
from skillreview.messages import Refused, Unreadable

WITHDRAWN = "Withdrawn with its round: "


def outcome(
    draft: Draft,
    folder: str,
    name: str,
    record: Record,
    sides: tuple[Snapshot, Snapshot],
    status: Mapping[str, str],
) -> Changes:
    """Another round's hypothesis is replaced only by that of a round that is new to git."""
    skill = draft.skill(folder)
    file = skill.find(layout.HYPOTHESIS) or layout.HYPOTHESIS
    path, (old, new) = layout.join(folder, file), (side.listing.get(file) for side in sides)
    with suppress(Refused, Unreadable):  # the record holds it all the same
        text = draft.text(path)
        is_its_own = old != new == skill.listing.get(file) is not None
        if is_its_own or hypothesis.read(text).get("round") == record.id:
            return draft.edited(path, meta.update(text, {**status, "round": record.id}))
        if record.hypothesis and record.origin == "submit":
            values = {
                "skill": name,
                **{key: record.hypothesis.get(key) for key in hypothesis.FIELDS},
                "dimension": next(iter(record.dimensions), None),
                **{key: value for key, value in record.hypothesis.items() if key == "issue"},
            }
            return draft.edited(
                path, hypothesis.write(text, {**values, **status, "round": record.id})
            )
    return {}


def withdrawal(lesson: str, reason: str) -> str:
    return f"{WITHDRAWN}{lesson}" + (f" (Why: {reason})" if reason else "")


def standing(text: str) -> list[str]:
    """The lessons in a LEARNINGS.md, without those that were withdrawn."""
    found: list[str] = []
    for line in re.findall(r"(?m)^[-*] +(?:[\d-]{10}: )?(\S.*?)\r?$", text):
        if not line.startswith(WITHDRAWN):
            found.append(line)
        else:
            said = line.removeprefix(WITHDRAWN)
            found = [each for each in found if not f"{said} (Why: ".startswith(f"{each} (Why: ")]
    return found


def learnt(draft: Draft, folder: str, lessons: Sequence[str], day: date) -> Changes:
    return _appended(draft, folder, layout.LEARNINGS, "Learnings", lessons, day)


def case_history(
    draft: Draft, folder: str, records: Sequence[Record], verdict: str, reason: str, day: date
) -> Changes:
    """For a run's rounds, which later proposers read."""
    outcome = ("Kept" if verdict == "keep" else "Reverted") + (f": {reason}" if reason else "")
    lines = [
        f"{record.subject} ({record.problem}) {outcome}"
        for record in records
        if record.source == "run"
    ]
    return _appended(draft, folder, layout.CASE_HISTORY, "Case history", lines, day)


def _appended(
    draft: Draft, folder: str, name: str, title: str, lines: Sequence[str], day: date
) -> Changes:
    if not lines:
        return {}
    path = layout.join(folder, draft.skill(folder).find(name) or name)
    text = draft.text(path)
    end = line_end(text)
    text = text if text.strip() else f"# {title}{end}"
    follows_item = text.rstrip().rpartition("\n")[2].lstrip().startswith(("- ", "* "))
    gap = end * (not text.endswith("\n")) + end * (not follows_item and not text.endswith(2 * end))
    added = "".join(f"- {day.isoformat()}: {' '.join(line.split())}{end}" for line in lines)
    return draft.edited(path, text + gap + added)
