"""Makes a round of a new version. Nothing reaches the user's branch until a person decides."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from skillreview import limits
from skillreview.actions.typed import checked
from skillreview.decisions.draft import Draft
from skillreview.decisions.proposal import replace_files
from skillreview.formats import layout
from skillreview.formats.log_cells import Dimension
from skillreview.jobs import submitted_files
from skillreview.jobs.sync.run import round_key
from skillreview.library.history import HistoryReader
from skillreview.library.snapshot import Revision, Snapshot
from skillreview.messages import BadInput, say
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
from skillreview.vcs.objects import Entry

LONGEST_SUBJECT = 120


def submit(
    skill: Skill, path: Path, hypothesis: Mapping[str, str], dimensions: list[Dimension]
) -> Round:
    repository = skill.repository
    with repository.lock(), repository.mirror.objects() as objects:
        repository.refresh_from_db()
        draft = Draft(repository.mirror, objects, repository.tip, writes=True)
        files = submitted_files.read(repository, draft, draft.skill(skill.path), path)
        return propose(draft, skill, files, hypothesis, dimensions)


def propose(
    draft: Draft,
    skill: Skill,
    files: Mapping[str, Entry],
    hypothesis: Mapping[str, str],
    dimensions: list[Dimension],
) -> Round:
    """Submitting the same files again gives the round that is already waiting."""
    made, proposed = prepare(draft, skill, files, hypothesis, dimensions)
    round = store(skill.repository, made, proposed)
    if round is not made and round.state == State.REVIEW:
        _retitle(round, made, Draft(draft.mirror, draft.objects, made.base, writes=True))
    return round


def _retitle(waiting: Round, again: Round, draft: Draft) -> None:
    """Only its author may, since that makes a new commit."""
    subject = _title(waiting.hypothesis) or waiting.subject
    is_own = (waiting.source, waiting.author) == (Source.SUBMITTED, again.author)
    if is_own and subject != waiting.subject and not waiting.children.exists():
        waiting.first_commit, waiting.base = waiting.first_commit or waiting.commit, again.base
        waiting.subject, waiting.problem = subject, again.problem or waiting.problem
        waiting.rebuild(draft)
        waiting.save(update_fields=["first_commit", "base", "commit", "subject", "problem"])


def _title(hypothesis: Mapping[str, str]) -> str:
    """A problem alone would read in the changelog as if it were the change."""
    problem = hypothesis.get("problem", "").strip()
    title = hypothesis.get("proposed_change") or (problem and f"Fix: {problem}")
    return " ".join(title.strip().partition("\n")[0].split())[:LONGEST_SUBJECT]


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
        made_on = parent or version.library
        base = made_on.commit if made_on else repository.tip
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
    repository, current = skill.repository, draft.skill(skill.path)
    problem = hypothesis.get("problem", "")
    for name, text in hypothesis.items():
        checked(name, text)
    changes = {p: e for p, e in replace_files(draft, current, files).items() if e != draft.entry(p)}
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
        subject=_title(hypothesis) or f"Update {skill.name}",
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
                _restate(same, round)
            return same
    round.save()
    ProposedFile.objects.bulk_create(files)
    repository.update(last_position=round.position)
    repository.new_edition()
    repository.announce_change()
    return round


def _restate(waiting: Round, again: Round) -> None:
    """The same edit, described anew."""
    amends = waiting.hypothesis.get("amends", "")
    waiting.set_hypothesis({**waiting.hypothesis, **again.hypothesis, "amends": amends})
    waiting.set_evidence(waiting.outside_votes, again.dimensions or waiting.dimensions)
    waiting.grading = Grading.DUE
    waiting.save()
