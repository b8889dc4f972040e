"""One skill with what another has, and it lacks."""

from skillreview.formats import case_edits, frontmatter, json_text, layout
from skillreview.formats.cases import Case
from skillreview.formats.text import decode, in_style_of
from skillreview.library.exam import Exam
from skillreview.library.snapshot import Snapshot
from skillreview.messages import Refused, say
from skillreview.method import pruning


def absorbed(staying: Snapshot, leaving: Snapshot) -> tuple[Snapshot, list[str]]:
    """Also returns the files that both have, with different content."""
    ours, theirs = Exam(staying), Exam(leaving)
    for problem in (
        *staying.reading().problems,
        *leaving.reading().problems,
        *ours.problems,
        *theirs.problems,
    ):
        raise Refused(
            say(
                "%(file)s cannot be read. %(cause)s", file=problem.place, cause=str(problem.message)
            )
        )
    files = {
        path: entry
        for path, entry in leaving.reviewed_files.items()
        if path != leaving.file_name and path not in theirs.files
    }
    left_out = [path for path, entry in files.items() if staying.listing.get(path, entry) != entry]
    merged = Snapshot(
        staying.objects, staying.folder, files | dict(staying.listing), staying.library
    )
    edits: dict[str, bytes | None] = {}
    if passages := _lacking(staying.raw_text or "", leaving.raw_text or ""):
        name, old = staying.file_name or "", staying.raw_text or ""
        edits[name] = in_style_of(
            "\n\n".join([old.rstrip(), *passages]).encode() + b"\n", old.encode()
        )
    known = set(map(_essence, ours.cases.values()))
    if new := [case for case in theirs.cases.values() if _essence(case) not in known]:
        edits |= _with_cases(ours, theirs, new)
    return merged.with_files(edits), left_out


def _lacking(ours: str, theirs: str) -> list[str]:
    """Their introduction and sections, where one holds a line that ours does not."""
    known = {line.strip() for line in ours.split("\n")}
    block = frontmatter.find_block(theirs)
    lines = theirs.replace("\r\n", "\n").split("\n")
    sections = pruning.units("\n".join(lines), {})
    taken = {row for section in sections for row in section.rows}
    first = theirs.count("\n", 0, block.body) if block else 0
    rest = "\n".join(lines[row] for row in range(first, len(lines)) if row not in taken).strip()
    passages = ["#" * rest.startswith("# ") + rest, *(section.text.strip() for section in sections)]
    return [
        passage
        for passage in passages
        if any(
            line.strip() not in known
            for line in passage.split("\n")[passage.startswith("#") :]
            if line.strip()
        )
    ]


def _essence(case: Case) -> str:
    return repr((case.prompt, case.path, case.command, case.chain, case.checks, case.expectations))


def _with_cases(ours: Exam, theirs: Exam, cases: list[Case]) -> dict[str, bytes]:
    known = [file for file in ours.files if layout.split(file)[1].lower() == "evals.json"]
    file, name = known[0] if known else layout.EVALS, layout.split(ours.skill.folder)[1]
    text = decode(ours.skill.read(file)) if known else ""
    for case in cases:
        entry = json_text.read(decode(theirs.skill.read(case.file)))
        for key in case.place:
            entry = entry[key]
        fields = entry if isinstance(entry, dict) else {"prompt": entry}
        if case.source == "routing":
            fields = {"prompt": case.prompt, "should_trigger": case.checks[0].value}
        id = case_edits.next_id(text, name, ours.cases)
        text = case_edits.add(text, name, {"id": id} | fields | {"id": id})
    return {file: text.encode()}
