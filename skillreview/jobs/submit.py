"""Makes a round from files on disk. Nothing reaches the user's branch until a person decides."""

import os
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from skillreview import limits
from skillreview.actions.typed import checked
from skillreview.decisions.draft import Draft
from skillreview.decisions.proposal import as_saved_in, replace_files
from skillreview.formats import layout
from skillreview.formats.log_cells import Dimension
from skillreview.formats.text import decode, printable
from skillreview.jobs.sync.run import round_key
from skillreview.library.disk import Folder, read_file
from skillreview.library.history import HistoryReader
from skillreview.library.snapshot import Revision, Snapshot
from skillreview.messages import BadInput, Problem, Unreadable, cannot_read, say
from skillreview.models import (
    Grading,
    Origin,
    ProposedFile,
    Repository,
    Round,
    Skill,
    Source,
    State,
)
from skillreview.vcs.objects import EXECUTABLE, FILE, LINK, Entry

LONGEST_SUBJECT = 120


def submit(
    skill: Skill, path: Path, hypothesis: Mapping[str, str], dimensions: list[Dimension]
) -> Round:
    repository = skill.repository
    with repository.lock(), repository.mirror.objects() as objects:
        repository.refresh_from_db()
        draft = Draft(repository.mirror, objects, repository.tip, writes=True)
        current = draft.skill(skill.path)
        files = (
            _read_folder(repository, draft, current, path)
            if path.is_dir()
            else _read_one(draft, current, path)
        )
        return propose(draft, skill, files, hypothesis, dimensions)


def propose(
    draft: Draft,
    skill: Skill,
    files: Mapping[str, Entry],
    hypothesis: Mapping[str, str],
    dimensions: list[Dimension],
) -> Round:
    """Submitting the same files again gives the round that is already waiting."""
    return store(skill.repository, *prepare(draft, skill, files, hypothesis, dimensions))


def propose_upkeep(
    skill: Skill,
    version: Snapshot,
    hypothesis: Mapping[str, str],
    dimensions: list[Dimension],
    parent: Round | None = None,
) -> Round:
    """Makes a round of a version that a study or a retirement gave."""
    repository = skill.repository
    with repository.lock():
        repository.refresh_from_db()
        base = (
            parent.commit
            if parent
            else version.library.commit
            if version.library
            else repository.tip
        )
        draft = Draft(repository.mirror, version.objects, base, writes=True)
        round, files = prepare(draft, skill, version.reviewed_files, hypothesis, dimensions)
        today = Revision(version.objects, repository.tip).skill(skill.path)
        round.source, round.parent = Source.UPKEEP, parent
        round.is_current = parent.is_current if parent else today.digests.key == round.base_digest
        round.state = State.REVIEW if round.is_current else State.STALE
        return store(repository, round, files)


def prepare(
    draft: Draft,
    skill: Skill,
    files: Mapping[str, Entry],
    hypothesis: Mapping[str, str],
    dimensions: list[Dimension],
) -> tuple[Round, list[ProposedFile]]:
    """Commits the files on the draft's base, in the mirror alone. Call it under the lock."""
    repository, current, problem = (
        skill.repository,
        draft.skill(skill.path),
        hypothesis.get("problem", ""),
    )
    for name, text in hypothesis.items():
        checked(name, text)
    changes = {p: e for p, e in replace_files(draft, current, files).items() if e != draft.entry(p)}
    title = " ".join(
        (hypothesis.get("proposed_change") or problem).strip().partition("\n")[0].split()
    )[:LONGEST_SUBJECT]
    round = Round(
        repository=repository,
        skill=skill,
        origin=Origin.SUBMIT,
        source=Source.SUBMITTED,
        state=State.REVIEW,
        branch=repository.indexed_branch,
        base=draft.head,
        base_digest=current.digests.key,
        folder=skill.path,
        folder_before=skill.path,
        position=repository.last_position + 1,
        subject=title or f"Update {skill.name}",
        problem=problem.strip(),
        author=repository.actor.name,
        author_emails=repository.actor.email,
        created_at=timezone.now().replace(microsecond=0),
    )
    round.set_hypothesis(hypothesis)
    round.set_evidence(None, dimensions)
    round.commit_on(draft, changes)
    reader = HistoryReader(repository.mirror, draft.objects, [skill.path])
    edits = reader.edits(
        round.base,
        round.commit,
        repository.mirror.compare(round.base, round.commit),
        with_whole=True,
    )
    edit = next((edit for edit in edits if edit.folder == skill.path), None)
    if edit is None:
        raise BadInput(
            say("This is the same as %(skill)s is now, so there is no round.", skill=skill.path)
        )
    round.edit, round.added, round.removed = edit.fingerprint, edit.added, edit.removed
    proposed = [
        ProposedFile(
            round=round,
            path=layout.relative(changed, skill.path),
            mode=entry.mode if entry else "",
            data=draft.objects.read(entry.id, limits.SUBMITTED_BYTES) if entry else None,
        )
        for changed, entry in changes.items()
    ]
    return round, proposed


@transaction.atomic
def store(repository: Repository, round: Round, files: list[ProposedFile]) -> Round:
    for attempt in count():
        round.key = round_key(round.folder, round.base_digest, round.edit, str(attempt))
        same = repository.rounds.filter(key=round.key).first()
        if same is None:
            break
        if same.state in (State.REVIEW, State.LANDING):
            if round.hypothesis and same.state == State.REVIEW:
                same.set_hypothesis(
                    {
                        **same.hypothesis,
                        **round.hypothesis,
                        "amends": same.hypothesis.get("amends", ""),
                    }
                )
                same.set_evidence(None, round.dimensions or same.dimensions)
                same.grading = Grading.DUE
                same.save()
            return same
    round.save()
    ProposedFile.objects.bulk_create(files)
    repository.update(last_position=round.position)
    repository.new_edition()
    repository.announce_change()
    return round


def _read_one(draft: Draft, current: Snapshot, path: Path) -> dict[str, Entry]:
    name = current.file_name or "SKILL.md"
    entry = as_saved_in(draft, current, name, _skill_text(path), current.listing[name].mode)
    return current.reviewed_files | {name: entry}


def _read_folder(
    repository: Repository, draft: Draft, current: Snapshot, path: Path
) -> dict[str, Entry]:
    folder = Folder(path)
    skill_file = layout.find_name(folder.files, "SKILL.md")
    if skill_file is None:
        raise BadInput(say("%(path)s has no SKILL.md.", path=str(path)))
    if len(folder.files) > limits.SUBMITTED_FILES:
        raise BadInput(
            say(
                "%(path)s has more than %(limit)s files.",
                path=str(path),
                limit=limits.SUBMITTED_FILES,
            )
        )
    for problem in folder.problems:
        raise _unreadable(problem)
    files = {}
    for name, target in folder.links.items():
        files[name] = draft.blob(os.fsencode(target), LINK)
        if files[name] != current.listing.get(name):
            raise BadInput(
                say(
                    "%(path)s is a symbolic link. Put the file itself there.", path=str(path / name)
                )
            )
    # What git would not add, such as a .env file, must not reach a commit this way either.
    new = {
        layout.join(current.folder, name): name
        for name in folder.files
        if name not in current.listing
    }
    ignored = {new[path] for path in repository.source.ignored(list(new))} - {skill_file}
    size = 0
    for name in sorted(set(folder.files) - ignored):
        file = folder.root / name
        try:
            if printable(name) != name:
                raise Unreadable(say("Its name is not UTF-8. Rename it."))
            data = (
                _skill_text(file)
                if name == skill_file
                else folder.read(name, limits.SUBMITTED_BYTES)
            )
        except Unreadable as error:
            raise _unreadable(error.problem(str(file))) from None
        if (size := size + len(data)) > limits.SUBMITTED_BYTES:
            raise BadInput(
                say(
                    "%(path)s is larger than %(limit)s MiB.",
                    path=str(path),
                    limit=limits.SUBMITTED_BYTES // limits.MIB,
                )
            )
        files[name] = as_saved_in(
            draft, current, name, data, _mode(file, current.listing.get(name))
        )
    return files


def _mode(file: Path, known: Entry | None) -> str:
    # Copies often lose the executable bit, so a file that exists keeps its own.
    if known and known.is_file:
        return known.mode
    return EXECUTABLE if file.stat().st_mode & 0o100 else FILE


def _skill_text(path: Path) -> bytes:
    try:
        data = read_file(path, limits.TEXT_BYTES)
        if not decode(data).strip():
            raise Unreadable(say("It is empty."))
    except Unreadable as error:
        raise _unreadable(error.problem(str(path))) from None
    return data


def _unreadable(problem: Problem) -> BadInput:
    return BadInput(cannot_read(problem.place, problem.message))
