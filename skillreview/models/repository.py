import hmac
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path
from secrets import token_hex
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from skillreview.formats.text import as_text
from skillreview.messages import Message, Problem, as_stored, say
from skillreview.models import copies
from skillreview.models.locks import named_lock
from skillreview.runners import sandbox
from skillreview.vcs.mirror import Mirror
from skillreview.vcs.objects import Person
from skillreview.vcs.remote import Remote, compare_page, is_url
from skillreview.vcs.user_repository import UserRepository

OPTIMISER_BRANCHES = "auto-optimize/"
TRUNKS = ("main", "master")

_MAY_BE_SECRET = ("hook_secret", "notice_url", "command")


# Whose request this is. None is the owner of the server, or whoever runs a command.
acting: ContextVar[Person | None] = ContextVar("acting", default=None)


@contextmanager
def acting_as(person: Person | None) -> Iterator[None]:
    token = acting.set(person)
    try:
        yield
    finally:
        acting.reset(token)


def setting_changed(name: str, value: object) -> Message:
    if name in _MAY_BE_SECRET:
        return say("Changed the setting %(name)s.", name=name)
    return say("Set %(name)s to %(value)s.", name=name, value=as_text(value)[:500])


def default_branch(branches: Iterable[str], checked_out: str) -> str:
    """The one checked out, unless an optimiser left the checkout on a branch of its own."""
    names = sorted(branches)
    choices = [name for name in (checked_out, *TRUNKS, *names) if name in names]
    return min(choices, key=lambda name: name.startswith(OPTIMISER_BRANCHES))


def base_branch(branch: str, chosen: str, branches: Iterable[str]) -> str | None:
    """What an opened branch is compared with: the chosen one, or for that one itself, the trunk."""
    if branch != chosen:
        return chosen
    return None if branch in TRUNKS else next((name for name in TRUNKS if name in branches), None)


class Scripts(models.TextChoices):
    OFF = "off"
    SANDBOXED = "sandboxed"
    UNSANDBOXED = "unsandboxed"


class Grading(models.TextChoices):
    """Whether a round or a skill waits for its free cases to be run."""

    DONE = "done"
    DUE = "due"
    AGAIN = "again"  # errors are tried again too
    RUNNING = "running"


UNGRADED = models.Q(grading__in=[Grading.DUE, Grading.AGAIN, Grading.RUNNING])


# These name every log and issue file, so a page or a poll loads them only if it must.
FILE_LISTS = ("local_logs", "issue_stamps", "deleted_logs", "log_stamps")


class _Repositories(models.Manager["Repository"]):
    def get_queryset(self) -> models.QuerySet[Repository]:
        return super().get_queryset().defer(*FILE_LISTS)

    def listed(self) -> models.QuerySet[Repository]:
        return self.filter(is_listed=True)


class Repository(models.Model):
    path = models.TextField(unique=True)  # or its URL
    slug = models.SlugField(unique=True, allow_unicode=True, max_length=80)
    name = models.TextField()
    branch = models.TextField()
    opened_branches = models.JSONField(default=list)
    excludes = models.JSONField(default=list)
    scripts = models.TextField(choices=Scripts, default=Scripts.OFF)
    auto_judged_through = models.BigIntegerField(null=True)  # a round's primary key
    needs_second_person = models.BooleanField(default=False)
    is_protected = models.BooleanField(default=False)
    hook_secret = models.TextField(default="")
    notice_url = models.TextField(default="")
    notice_failure = models.TextField(default="")
    notice_failed_at = models.DateTimeField(null=True)

    # As of the last sync.
    branches = models.JSONField(default=dict)  # every branch, with its tip
    tips = models.JSONField(default=dict)  # the branches whose commits are indexed
    indexed_branch = models.TextField(default="")
    checked_out = models.TextField(default="")
    owner_name = models.TextField(default="")
    owner_email = models.TextField(default="")
    local_logs = models.JSONField(default=list)  # and issue files, in the checkout
    issue_stamps = models.JSONField(default=dict)
    uncommitted_issues = models.JSONField(default=list)
    deleted_logs = models.JSONField(default=dict)
    log_stamps = models.JSONField(default=dict)
    rubric = models.TextField(default="")  # its version
    fingerprint = models.TextField(default="")
    last_position = models.BigIntegerField(default=0)
    synced_at = models.DateTimeField(null=True)
    checked_at = models.DateTimeField(null=True)  # of a remote; null asks for a fetch
    review = models.JSONField(default=dict)  # the review branch, and what waits on it
    edition = models.TextField(default="")  # changes when the index names new commits

    is_listed = models.BooleanField(default=True)  # not where only the gate has been run
    revision = models.BigIntegerField(default=0)  # rises when open pages should refresh
    board_notice = models.JSONField(null=True)  # why an issue, or an edit to one, has gone
    progress = models.JSONField(null=True)
    error: models.JSONField[Any, Any] = models.JSONField(null=True)

    objects = _Repositories()

    class Meta:
        ordering = ["name", "id"]

    @property
    def user_repository(self) -> UserRepository:
        return UserRepository(Path(self.path))

    @property
    def is_remote(self) -> bool:
        return is_url(self.path)

    @property
    def source(self) -> UserRepository | Remote:
        return Remote(self.path) if self.is_remote else self.user_repository

    @property
    def own_mirror(self) -> Mirror:
        return Mirror(settings.DATA_FOLDER / "mirrors" / f"{self.pk}.git")

    @property
    def mirror(self) -> Mirror:
        """With every commit that the index names."""
        return copies.caught_up(self) if settings.IS_SHARED else self.own_mirror

    @property
    def review_branch(self) -> str:
        return f"skillreview/{self.branch}"

    @property
    def waits_for_merge(self) -> bool:
        return bool(self.review) and not self.review["is_merged"]

    @property
    def compare_url(self) -> str | None:
        return compare_page(self.path, self.branch, self.review_branch)

    @property
    def actor(self) -> Person:
        return acting.get() or self.owner

    @property
    def owner(self) -> Person:
        return Person(self.owner_name, self.owner_email)

    @property
    def tip(self) -> str:
        return str(self.tips[self.indexed_branch])

    @property
    def runs_scripts(self) -> bool:
        is_sandboxed = self.scripts == Scripts.SANDBOXED and sandbox.missing() is None
        return is_sandboxed or self.scripts == Scripts.UNSANDBOXED

    @property
    def taken_paths(self) -> set[str]:
        """Where a new file must not go, though the tip may have none there."""
        return {*self.local_logs, *self.deleted_logs}

    def without_uncommitted[T](self, by_file: Mapping[str, T]) -> dict[str, T]:
        return {path: each for path, each in by_file.items() if path not in self.uncommitted_issues}

    def callers_of(self, folder: str) -> list[str]:
        """The skills with a case that chains the one at this folder."""
        return list(self.chained.filter(folder=folder).values_list("caller", flat=True))

    def lock(self, *, wait: bool = True) -> AbstractContextManager[None]:
        """Held while syncing or landing."""
        return named_lock(f"repository-{self.pk}", wait=wait)

    def update(self, **values: object) -> None:
        """Writes these fields alone, so that a job and a page never undo each other."""
        Repository.objects.filter(pk=self.pk).update(**values)
        self.refresh_from_db(fields=list(values))

    def note(self, message: Message, by: str | None = None) -> None:
        """Adds to the audit log."""
        by = "{} <{}>".format(*self.actor) if by is None else by
        self.audit_log.create(by=by, message=message)

    def change(self, **settings: object) -> None:
        """Stores settings, with a line in the audit log for each that differs."""
        for name, value in settings.items():
            if getattr(self, name) != value:
                self.note(setting_changed(name, value))
        self.update(**settings, checked_at=None)

    def signature(self, body: bytes) -> str:
        return "sha256=" + hmac.new(self.hook_secret.encode(), body, "sha256").hexdigest()

    def new_edition(self) -> None:
        self.update(edition=token_hex(8))

    def report(self, error: Message) -> None:
        """Shows on every page why it cannot be read."""
        self.update(checked_at=timezone.now())
        if self.error != as_stored(error) or self.progress:
            self.update(error=error, progress=None)
            self.announce_change()

    def announce_change(self) -> None:
        self.update(revision=models.F("revision") + 1)


class StoredProblem(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="problems")
    scope = models.TextField(db_index=True)  # the part of a sync that replaces it
    file = models.TextField()
    line = models.IntegerField(null=True)
    message = models.JSONField()
    is_excluded = models.BooleanField(default=False)

    class Meta:
        ordering = ["file", "line"]

    @property
    def problem(self) -> Problem:
        return Problem(self.file, self.line, Message(*self.message))
