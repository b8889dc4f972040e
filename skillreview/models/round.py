from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import Case, F, Q, Value, When
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from skillreview.formats import layout
from skillreview.formats.log_cells import Tally, is_dry_run, tags
from skillreview.method.panel import Ballots, Seat, advise, tally
from skillreview.models.inserts import ROWS_IN_AN_INSERT
from skillreview.models.repository import Grading, Repository
from skillreview.models.skill import Skill
from skillreview.vcs.objects import Person
lazy from skillreview.decisions.draft import Changes, Draft
lazy from skillreview.formats.record import Change, Evals, Measure, Panel, Record, Votes
lazy from skillreview.method import gate
lazy from skillreview.method.advice import Advice, from_imported, with_measure

BATCH = 500
MAY_HAVE_ISSUES = Q(evals_data__isnull=False) | Q(issue__gt="")


class State(models.TextChoices):
    REVIEW = "review", _("Awaiting review")
    CHECKING = "checking", _("Being checked")
    LANDING = "landing", _("Landing")
    KEPT = "kept", _("Kept")
    REVERTED = "reverted", _("Reverted")
    HISTORY = "history", _("History")
    STALE = "stale", _("Stale")
    DROPPED = "dropped", _("Dropped")


class Origin(models.TextChoices):
    COMMIT = "commit"
    BRANCH = "branch"
    SUBMIT = "submit"
    LOG = "log"


class Source(models.TextChoices):
    OPTIMISER = "optimiser", _("Optimiser")
    COMMIT = "commit", _("Commit")
    BRANCH = "branch", _("Branch")
    RUN = "run", _("Run")
    SUBMITTED = "submitted", _("Submitted")
    UPKEEP = "upkeep", _("Upkeep")


# Except while a decision lands, a round's state follows from what is known about it.
RESTING_STATE = Case(
    When(origin=Origin.LOG, then=Value(State.HISTORY)),
    When(~Q(undone_by="") | Q(verdict="revert", is_reapplied=False), then=Value(State.REVERTED)),
    When(verdict="keep", then=Value(State.KEPT)),
    When(origin=Origin.SUBMIT, is_dismissed=True, then=Value(State.DROPPED)),
    When(is_current=False, then=Value(State.STALE)),
    When(Q(is_dismissed=True) | ~Q(covered_by=""), then=Value(State.HISTORY)),
    When(is_checking=True, then=Value(State.CHECKING)),
    default=Value(State.REVIEW),
    output_field=models.TextField(),
)

DISMISSED_WHILE_BLOCKED = Q(state=State.HISTORY, is_dismissed=True, is_blocked=True)


class Rounds(models.QuerySet["Round"]):
    def visible_in(self, repository: Repository) -> Rounds:
        rounds = self.filter(repository=repository)
        return rounds.filter(skill__is_excluded=False) if repository.excludes else rounds

    def of_deleted_skills(self, repository: Repository) -> Rounds:
        return self.filter(
            skill__is_present=False, branch=repository.indexed_branch, origin=Origin.COMMIT
        )

    def in_order(self) -> Rounds:
        return self.order_by("position", "id")

    def dismissable(self) -> Rounds:
        return self.filter(Q(state=State.REVIEW) | Q(state=State.STALE, origin=Origin.SUBMIT))

    def move(self, start: str, end: str, by: str, at: datetime | None = None) -> int:
        """The one place where states change. Call it in a transaction."""
        ids = list(self.filter(state=start).values_list("id", flat=True))
        moved = 0
        for offset in range(0, len(ids), BATCH):
            moved += Round.objects.filter(id__in=ids[offset : offset + BATCH], state=start).update(
                state=end
            )
        now = at or timezone.now()
        Event.objects.bulk_create(
            (Event(round_id=id, start=start, end=end, by=by, at=now) for id in ids),
            batch_size=ROWS_IN_AN_INSERT,
        )
        return moved

    def follow_parents(self) -> None:
        """A round that stands on a waiting one holds only while that one does."""
        stacked = self.filter(origin=Origin.SUBMIT, parent__origin=Origin.SUBMIT).order_by(
            "position"
        )
        holds: dict[int, bool] = {}
        columns = ("id", "is_current", "parent", "parent__is_current", "parent__is_dismissed")
        for id, is_current, parent, was_current, is_dismissed in stacked.values_list(*columns):
            holds[id] = holds.get(parent, was_current) and not is_dismissed
            if holds[id] != is_current:
                Round.objects.filter(pk=id).update(is_current=holds[id])

    def settle(self, by: str) -> None:
        """Moves each of these rounds to the state that the facts give it."""
        unsettled = self.annotate(resting=RESTING_STATE).exclude(state=F("resting"))
        now = timezone.now()  # one moment, so that what was done in one go can be undone in one
        for start, end in list(unsettled.order_by().values_list("state", "resting").distinct()):
            unsettled.filter(resting=end).move(start, end, by, now)


class Round(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="rounds")
    key = models.TextField()  # the id that people and records use
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="rounds")
    origin = models.TextField(choices=Origin)
    source = models.TextField(choices=Source)
    state = models.TextField(choices=State)

    branch = models.TextField(default="")  # where a decision lands
    commit = models.TextField(default="", db_index=True)
    base = models.TextField(default="")
    first_commit = models.TextField(default="")  # before any rebase; logs go on naming this one
    covers = models.JSONField(default=dict)  # a branch round's commits, each with its edit
    folder = models.TextField(default="")  # the skill's path at the time
    folder_before = models.TextField(default="")
    edit = models.TextField(default="")  # Edit.fingerprint
    base_digest = models.TextField(default="")  # what a submitted round must still apply to
    parent = models.ForeignKey("self", models.SET_NULL, related_name="children", null=True)
    position = models.BigIntegerField(default=0)

    subject = models.TextField()
    problem = models.TextField(default="")
    hypothesis = models.JSONField(default=dict)  # of a round that was made here
    issue = models.TextField(default="")  # the id of the one that it started from
    author = models.TextField(default="")
    author_emails = models.TextField(default="")  # a branch's round can have several, one a line
    created_at = models.DateTimeField(null=True)
    added = models.IntegerField(null=True)
    removed = models.IntegerField(null=True)
    dimensions = models.JSONField(default=list)
    dimension_tags = models.TextField(default="")  # " 3 5 ", for filters
    votes = models.JSONField(null=True)  # imported
    panel_data = models.JSONField(null=True)
    evals_data = models.JSONField(null=True)  # the cases that it breaks or fixes
    measure_data = models.JSONField(null=True)
    is_blocked = models.BooleanField(default=False)
    grading = models.TextField(choices=Grading, default=Grading.DUE, db_index=True)
    advice = models.TextField(default="")

    is_noticed = models.BooleanField(default=False)

    # For trends.
    is_scored = models.BooleanField(default=False)
    static_before = models.FloatField(null=True)
    static_after = models.FloatField(null=True)
    score_key = models.TextField(default="")
    was_kept = models.BooleanField(default=False)

    # The facts behind RESTING_STATE.
    is_current = models.BooleanField(default=True)
    is_checking = models.BooleanField(default=False)  # a run is still gathering its evidence
    is_dismissed = models.BooleanField(default=False)
    verdict = models.TextField(default="")
    undone_by = models.TextField(default="")
    is_reapplied = models.BooleanField(default=False)
    covered_by = models.TextField(default="")  # ids of rounds whose decisions account for this one

    record_data = models.JSONField(null=True)
    record_blob = models.TextField(default="")

    objects = Rounds.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "key"], name="one_round_a_key")
        ]
        # The first two hold the subject, so that a search need not read whole rows.
        indexes = [
            models.Index(fields=["repository", "state", "skill", "position", "subject"]),
            models.Index(fields=["repository", "position", "id", "state", "skill", "subject"]),
            models.Index(fields=["skill", "state", "position"]),
            models.Index(
                fields=["repository", "state"], condition=MAY_HAVE_ISSUES, name="may_have_issues"
            ),
            models.Index(
                fields=["repository", "position"],
                condition=Q(is_scored=False),
                name="unscored_rounds",
            ),
        ]

    @cached_property
    def stored_record(self) -> Record | None:
        return Record.model_validate(self.record_data) if self.record_data else None

    @property
    def is_reverted_in_name(self) -> bool:
        """Its revert went on record, but changed no file."""
        record = self.stored_record if self.state == State.REVERTED else None
        undoing = record.decisions[-1].undoing if record and record.decisions else None
        return undoing is not None and undoing.before == undoing.after

    def as_record(self) -> Record:
        """The round as it stands now, without its decisions."""
        return Record.model_validate(
            {
                "id": self.key,
                "skill": self.folder,
                "skill_before": self.folder_before,
                "origin": self.origin,
                "source": self.source,
                "subject": self.subject,
                "author": self.author,
                "created_at": self.created_at,
                "problem": self.problem,
                "hypothesis": self.hypothesis,
                "dimensions": self.dimensions,
                "commit": self.commit,
                "base": self.base,
                "covers": self.covers,
                "edit": self.edit,
            }
        )

    @property
    def panel(self) -> Panel | None:
        return Panel.model_validate(self.panel_data) if self.panel_data else None

    @property
    def ballots(self) -> Ballots:
        votes = self.panel_data["votes"] if self.panel_data else ()
        return {Seat(vote["judge"], vote["new_is"] == "A"): vote["choice"] for vote in votes}

    @property
    def outside_votes(self) -> Votes | None:
        """Imported or supplied, and not our own panel's."""
        return Votes.model_validate(self.votes) if self.votes else None

    @property
    def tally(self) -> dict[str, Any] | None:
        """Our own panel's votes, where there are any, and else the imported ones."""
        if not self.panel_data:
            return self.votes
        return Votes(
            **tally(self.ballots)._asdict(), source="panel", mode=self.panel_data["rule"]
        ).model_dump()

    @property
    def evals(self) -> Evals | None:
        return Evals.model_validate(self.evals_data) if self.evals_data else None

    def count_of(self, change: Change) -> int:
        return int(self.evals_data["counts"].get(change, 0)) if self.evals_data else 0

    @property
    def full_advice(self) -> Advice | None:
        return gate.advise(with_measure(self.judges_advice, self.measure), self.evals)

    @property
    def judges_advice(self) -> Advice | None:
        if self.panel_data:
            return advise(self.panel_data["rule"], self.ballots)
        if self.votes is None:
            return None
        counts = Tally(self.votes["better"], self.votes["worse"], self.votes["tie"])
        return from_imported(counts, is_dry_run(self.votes["mode"]))

    def set_panel(self, panel: Panel) -> None:
        self.panel_data = panel.model_dump()
        self._advise()

    @property
    def measure(self) -> Measure | None:
        return Measure.model_validate(self.measure_data) if self.measure_data else None

    @property
    def among(self) -> str:
        """A submitted round meets the other skills as they are where it would land."""
        return self.branch_tip if self.origin == Origin.SUBMIT else ""

    @property
    def branch_tip(self) -> str:
        return str(self.repository.branches.get(self.branch, self.repository.tip))

    @property
    def stack(self) -> list[Round]:
        """The rounds under it that are not on a branch yet, and then itself."""
        is_stacked = self.parent is not None and self.parent.origin == Origin.SUBMIT
        return [*(self.parent.stack if self.parent and is_stacked else ()), self]

    @property
    def waits_for(self) -> Round | None:
        """Of a retirement: the round that carries its text over, until that one is kept."""
        if not (key := self.hypothesis.get("follows")):
            return None
        return self.repository.rounds.filter(key=key).exclude(state=State.KEPT).first()

    def follower(self, *states: State) -> Round | None:
        """The retirement, in one of these states, whose text this round carries over."""
        upkeep = self.repository.rounds.filter(source=Source.UPKEEP, state__in=states)
        return next((each for each in upkeep if each.hypothesis.get("follows") == self.key), None)

    def commit_on(self, draft: Draft, changes: Changes) -> None:
        """The commit stays in the mirror, on no branch, until a person decides."""
        assert self.created_at is not None
        parts = [
            self.subject,
            self.problem.removeprefix(self.subject.removeprefix("Fix: ")).strip(),
        ]
        author = Person(self.author, self.author_emails or self.repository.owner_email)
        draft.add(changes, "\n\n".join(filter(None, parts)) + "\n", author, self.created_at)
        self.commit = draft.head

    def rebuild(self, draft: Draft) -> None:
        self.commit_on(
            draft,
            {
                layout.join(self.folder, file.path): None
                if file.data is None
                else draft.blob(bytes(file.data), file.mode)
                for file in self.files.all()
            },
        )

    def is_by(self, person: Person) -> bool:
        emails = self.author_emails.casefold().split("\n")
        return person.email.casefold() in emails or person.name.casefold() == self.author.casefold()

    def set_measure(self, measure: Measure) -> None:
        self.measure_data = measure.model_dump()
        self._advise()

    def set_hypothesis(self, hypothesis: Mapping[str, str]) -> None:
        self.hypothesis = {key: text for key, text in hypothesis.items() if text}
        self.issue = self.hypothesis.get("issue", "")

    def set_evals(self, evals: Evals) -> None:
        changed = [case for case in evals.cases if case.change in (*gate.LOST, "fixed")]
        self.evals_data = (
            evals.model_copy(update={"cases": changed}).model_dump() if changed else None
        )
        self.is_blocked = bool(gate.blocking(changed))
        self._advise()

    def _advise(self) -> None:
        self.advice = found.verdict if (found := self.full_advice) else ""

    def set_evidence(self, votes: Votes | None, dimensions: list[int | str]) -> None:
        self.votes = votes.model_dump() if votes else None
        self._advise()
        self.dimensions = dimensions
        self.dimension_tags = tags(dimensions)


class ProposedFile(models.Model):
    """A file that a submitted round changes. The mirror can be lost, so this is the real copy."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="files")
    path = models.TextField()
    mode = models.TextField()
    data = models.BinaryField(null=True)  # null deletes the file


class Event(models.Model):
    round = models.ForeignKey(Round, models.CASCADE, related_name="events")
    start = models.TextField(choices=State)
    end = models.TextField(choices=State)
    by = models.TextField()  # empty for a sync
    at = models.DateTimeField()

    class Meta:
        ordering = ["id"]
