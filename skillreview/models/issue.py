"""The index of the issue files, with the edits that have yet to land in them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from skillreview.formats import issues, log_cells
from skillreview.formats.issues import FINISHED, SEVERITIES, Fields
from skillreview.formats.text import as_text
from skillreview.method import triage
from skillreview.models.repository import Repository
from skillreview.models.round import BATCH
from skillreview.models.skill import Skill
from skillreview.vcs.objects import Person

UNDATED = "undated"  # sorts after every date
ABSENT = -1  # the line of one that left its file with edits waiting, and may return from a stash
TRIAGE_ORDER = ("rank", "-recurrence", "day", "id")
UNPUBLISHED = models.Q(edited_at__isnull=False)  # spelt so, SQLite uses its index


class Stage(models.TextChoices):
    OPEN = "open", pgettext_lazy("issue", "Open")
    TRIAGED = "triaged", _("Triaged")
    HAS_EVAL = "has-eval", _("Has eval")
    IN_REVIEW = "in-review", _("In review")  # never stored: it follows from the waiting rounds
    FIXED = "fixed", _("Fixed")
    WONTFIX = "wontfix", _("Won't fix")


class _Listed(models.Manager["Issue"]):
    def get_queryset(self) -> models.QuerySet[Issue]:
        return super().get_queryset().exclude(line=ABSENT)


class Issue(models.Model):
    repository = models.ForeignKey(
        Repository, models.CASCADE, related_name="issues", db_index=False
    )
    file = models.TextField()
    key = models.TextField()
    line = models.IntegerField(default=0)  # 0 until it is in the file
    skill = models.ForeignKey(Skill, models.SET_NULL, related_name="issues", null=True)

    stored = models.JSONField(default=dict)
    pending = models.JSONField(default=dict)
    # For each pending field, the values that it has had here. Any other is someone else's edit.
    superseded = models.JSONField(default=dict)
    editors = models.JSONField(default=list)  # the name and email of each, for the commit
    edited_at = models.DateTimeField(null=True)

    # These follow from the fields, for lists.
    DERIVED = [
        "skill_name",
        "symptom",
        "text",
        "status",
        "stage",
        "severity",
        "rank",
        "source",
        "day",
        "fixed_day",
        "sightings",
    ]
    skill_name = models.TextField()
    symptom = models.TextField()
    text = models.TextField()
    status = models.TextField()
    stage = models.TextField(choices=Stage)
    severity = models.TextField()
    rank = models.SmallIntegerField()
    source = models.TextField()
    day = models.TextField()
    fixed_day = models.TextField(default=UNDATED)
    sightings = models.IntegerField()
    recurrence = models.IntegerField(default=1)  # the sightings of all the issues like it

    objects = _Listed()
    with_absent = models.Manager["Issue"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "file", "key"], name="one_issue_a_key")
        ]
        # Every query asks for the line, so the first two hold it, and counting reads no rows.
        indexes = [
            models.Index(
                fields=["repository", "stage", *TRIAGE_ORDER, "line"], name="triage_order"
            ),
            models.Index(fields=["repository", "source", "line"]),
            models.Index(fields=["repository", "file"], condition=UNPUBLISHED, name="unpublished"),
            models.Index(fields=["repository", "skill_name"]),
            models.Index(fields=["key"]),
        ]

    @property
    def fields(self) -> dict[str, Any]:
        return {**self.stored, **self.pending}

    @property
    def case_ids(self) -> list[str]:
        return issues.case_ids(self.fields)

    @property
    def is_finished(self) -> bool:
        return self.stage in FINISHED

    @property
    def subject(self) -> int | str:
        """Issues recur only within one skill."""
        return self.skill_id or self.skill_name

    def edit(self, values: Fields, by: Person | None = None) -> None:
        """Shows at once, and lands later."""
        for name in values:
            earlier, value = self.superseded.setdefault(name, []), self.fields.get(name)
            earlier += [value] * (value not in earlier)
        self.pending |= values
        editor = list(by or self.repository.actor)
        self.editors += [editor] * (editor not in self.editors)
        self.edited_at = timezone.now()
        self.derive()
        self.save()

    def withdraw(self, names: Iterable[str]) -> None:
        for name in list(names):
            self.pending.pop(name, None)
            self.superseded.pop(name, None)
        if not self.pending:
            self.edited_at, self.editors = None, []
        self.derive()

    def derive(self) -> None:
        fields = self.fields
        self.skill_name, self.source = (
            as_text(fields.get(key)).strip()[:200] for key in ("skill", "source")
        )
        self.symptom = as_text(
            fields.get("symptom") or fields.get("title") or fields.get("description")
        )
        others = (as_text(fields.get(key)) for key in ("expected", "root_cause", "eval_id"))
        self.text = " ".join([self.symptom, *others, self.key, self.skill_name]).casefold()
        self.status, self.severity = issues.status(fields), issues.severity(fields)
        if self.status in FINISHED or not issues.has_case(fields):
            self.stage = self.status if self.status in (*FINISHED, Stage.TRIAGED) else Stage.OPEN
        else:
            self.stage = Stage.HAS_EVAL
        self.rank = (*SEVERITIES, self.severity).index(self.severity)
        moments = (log_cells.time(as_text(fields.get(key)).strip()) for key in ("date", "fixed_at"))
        self.day, self.fixed_day = (
            each.date().isoformat() if each else UNDATED for each in moments
        )
        self.sightings = 1 + len(issues.entries(fields, "seen_again"))


def count_recurrence(repository: Repository, subjects: Iterable[int | str]) -> None:
    wanted = set(subjects)
    rows = repository.issues.order_by("day", "id")
    if len(wanted) <= BATCH:
        ids = [subject for subject in wanted if isinstance(subject, int)]
        rows = rows.filter(models.Q(skill__in=ids) | models.Q(skill=None))
    by_subject = defaultdict(list)
    for row in rows.values_list(
        "skill", "skill_name", "id", "symptom", "sightings", "recurrence", named=True
    ):
        if (subject := row.skill or row.skill_name) in wanted:
            by_subject[subject].append(row)
    changed: dict[int, list[int]] = defaultdict(list)
    for members in by_subject.values():
        groups = triage.groups([row.symptom for row in members])
        totals: Counter[int] = Counter()
        for row, group in zip(members, groups, strict=True):
            totals[group] += row.sightings
        for row, group in zip(members, groups, strict=True):
            changed[totals[group]] += [row.id] * (row.recurrence != totals[group])
    for recurrence, ids in changed.items():
        for start in range(0, len(ids), BATCH):
            Issue.objects.filter(id__in=ids[start : start + BATCH]).update(recurrence=recurrence)
