"""Builds the demo: a real git repository, made from fixtures/demo."""

import re
import shutil
import tomllib
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from skillreview.actions.repositories import register
from skillreview.decisions.draft import Draft
from skillreview.decisions.intent import Intent, Subject
from skillreview.decisions.plan import decide
from skillreview.formats.log_cells import tally
from skillreview.formats.record import Record, Votes
from skillreview.jobs.sync.commits import source_of
from skillreview.jobs.sync.run import round_key
from skillreview.library.history import HistoryReader
from skillreview.method.advice import from_imported
from skillreview.models import Repository
from skillreview.models.locks import named_lock
from skillreview.vcs.mirror import Mirror
from skillreview.vcs.objects import Person
from skillreview.vcs.user_repository import UserRepository

AUTHOR = Person("Demo author", "author@example.invalid")
OPTIMISER = Person("Demo optimiser", "optimiser@example.invalid")
REVIEWER = Person("Demo reviewer", "reviewer@example.invalid")
LOG = "results.tsv"
LOG_HEADER = "timestamp commit skill old_score new_score status dimension note eval_mode"


def demo_repository() -> Repository:
    """Built once: decisions made in it stay until its folder is deleted."""
    path, fixtures = settings.DATA_FOLDER / "demo", settings.ASSETS / "fixtures" / "demo"
    history = tomllib.loads((fixtures / "history.toml").read_text("utf-8"))
    with named_lock("demo"):
        if not path.exists():
            unfinished = path.with_suffix(".unfinished")
            shutil.rmtree(unfinished, ignore_errors=True)
            _build(unfinished, fixtures, history["rounds"])
            unfinished.rename(path)
        repository = register(path)
        if repository.synced_at is None and not repository.uses.exists():
            _add_uses(repository, fixtures, history["uses"])
    return repository


def _add_uses(repository: Repository, fixtures: Path, uses: list[dict[str, Any]]) -> None:
    skills = {
        name: repository.skills.get_or_create(path=f"skills/{name}", defaults={"name": name})[0]
        for name in sorted(folder.name for folder in (fixtures / "skills").iterdir())
    }
    for use in uses:
        name, at = use.pop("skill", ""), timezone.now() - timedelta(use.pop("days_ago"))
        repository.uses.create(skill=skills.get(name), at=at, is_sample=True, **use)


def _build(path: Path, fixtures: Path, rounds: list[dict[str, Any]]) -> None:
    repository = UserRepository.create(path)
    store = Mirror(path / ".git")
    now = timezone.localtime()
    start = now - timedelta(days=rounds[0]["days_ago"] + 14)
    with store.objects() as objects:
        files = {
            file.relative_to(fixtures).as_posix(): _dated(file.read_text("utf-8"), now).encode()
            for file in (fixtures / "skills").rglob("*")
            if file.is_file() and "__pycache__" not in file.parts
        }
        files[LOG] = LOG_HEADER.replace(" ", "\t").encode() + b"\n"
        entries = {name: objects.stage(data) for name, data in files.items()}
        root = store.commit(None, entries, objects.unwritten, "Add skills\n", AUTHOR, start)
        draft = Draft(store, objects, root, writes=True)
        log = draft.text(LOG)
        for count, round in enumerate(rounds):
            time = now - timedelta(days=round["days_ago"], minutes=10 * (len(rounds) - count))
            log += _add_round(draft, round, time, log.count("\n") + 1)
        draft.add(draft.edited(LOG, log), "Record results\n", OPTIMISER, now)
    repository.check_out_first_commit(draft.head)


def _dated(text: str, now: datetime) -> str:
    """{{ 9 }} in a fixture is the day nine days ago."""
    return re.sub(
        r"\{\{ (\d+) \}\}", lambda days: f"{now - timedelta(int(days[1])):%Y-%m-%d}", text
    )


def _add_round(draft: Draft, round: dict[str, Any], time: datetime, log_line: int) -> str:
    """Returns its row for the log."""
    folder, base = f"skills/{round['skill']}", draft.head
    file = f"{folder}/{round.get('file', 'SKILL.md')}"
    author = OPTIMISER if "tally" in round else AUTHOR
    edited = draft.edited(file, draft.text(file).replace(round["old"], round["new"]))
    draft.add(edited, round["subject"] + "\n", author, time)
    commit = draft.head
    if "tally" not in round:
        return ""
    if "decision" in round:
        reader = HistoryReader(draft.mirror, draft.objects, [folder])
        (edit,) = reader.edits(base, commit, draft.mirror.compare(base, commit))
        record = Record(
            id=round_key(commit, folder),
            skill=folder,
            skill_before=folder,
            origin="commit",
            source=source_of(round["subject"]),
            subject=round["subject"],
            author=author.name,
            created_at=time.replace(microsecond=0),
            dimensions=[round["dimension"]],
            commit=commit,
            base=base,
            edit=edit.fingerprint,
        )
        counts = tally(round["tally"])
        advice = from_imported(counts, is_dry_run=False)
        votes = counts and Votes(
            **counts._asdict(), source="sample", mode="sample", file=LOG, line=log_line
        )
        subject = Subject(
            record,
            is_on_branch=True,
            votes=votes or None,
            advice=advice.verdict if advice else None,
        )
        intent = Intent(
            commit[:16],
            round["decision"],
            REVIEWER,
            time + timedelta(days=1),
            round.get("reason", ""),
        )
        decide(draft, folder, round["skill"], [subject], intent)
    cells = (f"{time:%Y-%m-%dT%H:%M%z}", commit[:9], round["skill"], "-", round["tally"], "keep")
    return "\t".join([*cells, f"dim{round['dimension']}", round["note"], "sample"]) + "\n"
