"""One skill with what another has, and it lacks."""

import json
import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from skillreview.decisions.weaving import woven
from skillreview.formats import case_edits, cases, json_text, layout
from skillreview.formats.cases import Case
from skillreview.formats.text import decode
from skillreview.library.exam import Exam, Sitting
from skillreview.library.snapshot import Snapshot
from skillreview.messages import Refused, cannot_read


def absorbed(staying: Snapshot, leaving: Snapshot) -> Snapshot:
    """A file that both have is carried over under a new name, and what points to it follows."""
    ours, theirs = Exam(staying), Exam(leaving)
    for problem in (
        *staying.reading().problems,
        *leaving.reading().problems,
        *ours.problems,
        *theirs.problems,
    ):
        raise Refused(cannot_read(problem.place, problem.message))
    files = {
        path: entry
        for path, entry in leaving.reviewed_files.items()
        if path != leaving.file_name and path not in theirs.files
    }
    name = layout.split(leaving.folder)[1]
    renamed = {
        path: f"-{name}".join(posixpath.splitext(path))
        for path, entry in files.items()
        if staying.listing.get(path, entry) != entry
    }
    carried = {renamed.get(path, path): entry for path, entry in files.items()}
    merged = Snapshot(
        staying.objects, staying.folder, carried | dict(staying.listing), staying.library
    )
    edits: dict[str, bytes | None] = {}
    old = staying.raw_text or ""
    if (text := woven(old, _following(leaving.raw_text or "", renamed))) != old:
        edits[staying.file_name or ""] = text.encode()
    return merged.with_files(edits | _with_cases(ours, theirs, renamed))


def _following(text: str, renamed: Mapping[str, str]) -> str:
    for old, new in renamed.items():
        text = re.sub(rf"(?<![\w-]){re.escape(old)}(?![\w-])", new.replace("\\", "\\\\"), text)
    return text


def _essence(case: Case) -> str:
    return repr(replace(case, id="", file="", place=(), digest="", title=""))


def _with_cases(ours: Exam, theirs: Exam, renamed: Mapping[str, str]) -> dict[str, bytes]:
    file, name = ours.main_file, layout.split(ours.skill.folder)[1]
    old = text = decode(ours.skill.read(file)) if file in ours.files else ""
    known = set(map(_essence, ours.cases.values()))
    for case in theirs.cases.values():
        # What the other skill must not take may be just what this one is for.
        if case.source == "routing" and not case.checks[0].value:
            continue
        entry = json.dumps(_fields(case, ours, theirs), ensure_ascii=False)
        entry = _following(entry, renamed)
        if _essence(cases.read(f"[{entry}]", file)[0]) not in known:
            id = case_edits.next_id(text, name, ours.cases)
            text = case_edits.add(text, name, {"id": id} | json.loads(entry) | {"id": id})
    return {file: text.encode()} if text != old else {}


def _fields(case: Case, ours: Exam, theirs: Exam) -> dict[str, Any]:
    if case.source == "routing":
        return {"prompt": case.prompt, "should_trigger": True} | (
            {"risk": case.risk} if case.risk else {}
        )
    entry = json_text.get(decode(theirs.skill.read(case.file)), case.place)
    fields = entry if isinstance(entry, dict) else {"prompt": entry}
    for place, member in enumerate(Sitting(theirs, case, theirs.skill, case.source).members):
        if member:
            step = fields["chain"][place]
            folder = ours.skill.folder if member is theirs.skill else member.folder
            fields["chain"][place] = step | {"skill": folder} if isinstance(step, dict) else folder
    return fields
