"""Logging, moving and editing issues. Each shows at once, and lands in its file later."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from skillreview import limits
from skillreview.actions.typed import checked, plain
from skillreview.actions.writes import request_write
from skillreview.formats import issues, layout
from skillreview.formats.text import as_text
from skillreview.messages import BadInput, Refused, say
from skillreview.models import Issue, Landing, Repository, Skill, Stage
from skillreview.models.issue import UNPUBLISHED, count_recurrence
from skillreview.models.landing import new_key

QUIET = timedelta(minutes=1)
TEXT_FIELDS = ("symptom", "expected", "root_cause", "source", "task_type")
_HISTORY = ("date", "root_cause", "task_type", "seen_again", "attempts")


@transaction.atomic
def log(skill: Skill, typed: Mapping[str, str], original: Issue | None = None) -> Issue:
    """The same words again, before the first has landed, are a double click."""
    repository, values = skill.repository, _checked({"symptom": "", "severity": "medium", **typed})
    if same := skill.issues.filter(line=0, symptom=values["symptom"]).first():
        return same
    key = f"i{new_key()[:9]}"
    issue = Issue(repository=repository, skill=skill, file=_file_for(skill), key=key)
    # A name that several skills share would not say which one is meant.
    is_shared = repository.skills.filter(name__iexact=skill.name, is_present=True).count() > 1
    issue.edit(
        {
            "date": timezone.localdate().isoformat(),
            "skill": skill.path if is_shared else skill.name,
            **{name: values[name] for name in (*TEXT_FIELDS, "severity") if values.get(name)},
            "converted_to_eval": False,
            "eval_id": None,
            "status": "open",
            "id": key,
        }
        | (_carried_over(original) if original else {})
    )
    return _changed(issue)


def _carried_over(original: Issue) -> dict[str, Any]:
    """A move makes no new issue, so its age and its history go along."""
    fields = original.fields
    return {
        **{name: fields[name] for name in _HISTORY if fields.get(name)},
        "status": "triaged" if original.status == "triaged" else "open",
        "moved_from": _place(original),
    }


def _place(issue: Issue) -> str:
    return f"{issue.skill_name}: {issue.key}"


@transaction.atomic
def see_again(issue: Issue, typed: Mapping[str, str]) -> Issue:
    """A duplicate is noted on the issue that it repeats, and reopens a fixed one."""
    issue.refresh_from_db()
    values = {name: value for name, value in _checked({"symptom": "", **typed}).items() if value}
    sighting, earlier = (
        {"date": timezone.localdate().isoformat(), **values},
        issues.entries(issue.fields, "seen_again"),
    )
    if sighting not in issue.pending.get("seen_again", ()):
        reopening = _status(issue, "open") if issue.stage == Stage.FIXED else {}
        _edit(issue, {"seen_again": [*earlier, sighting], **reopening})
    return _changed(issue)


@transaction.atomic
def hand_over(original: Issue, successor: Issue) -> None:
    """Closes an issue whose skill has gone, and says where it is dealt with now."""
    original.refresh_from_db()
    if original.stage not in issues.FINISHED:
        _edit(original, {**_status(original, Stage.WONTFIX.value), "moved_to": _place(successor)})
        original.repository.announce_change()


@transaction.atomic
def move(issue: Issue, stage: str, seen_status: str) -> None:
    """`seen_status` is what the card showed. Whoever changed it since then was first."""
    issue.refresh_from_db()
    if stage not in (Stage.OPEN, Stage.TRIAGED, *issues.FINISHED):
        raise BadInput(say("A card gets there by its case or its round, and cannot be put there."))
    if issue.status not in (seen_status, stage):
        raise Refused(
            say(
                "Someone else was first, and set this issue to “%(status)s”. Your move "
                "was not made.",
                status=issue.status,
            )
        )
    if issue.status != stage:
        _edit(issue, _status(issue, stage))
        issue.repository.announce_change()


@transaction.atomic
def edit(issue: Issue, typed: Mapping[str, str], seen: Mapping[str, str]) -> None:
    """Only what the person changed is written, so another's edit to another field stays."""
    issue.refresh_from_db()
    changed = _checked(
        {name: value for name, value in typed.items() if plain(value) != plain(seen.get(name, ""))}
    )
    now = shown(issue)
    contested = [
        name
        for name in changed
        if plain(now[name]) not in (plain(seen.get(name, "")), changed[name])
    ]
    if contested:
        raise Refused(
            say(
                "Someone else has changed its %(name)s. Nothing was saved, and what you "
                "typed is still here.",
                name=contested[0],
            )
        )
    if changed:
        _edit(issue, changed)
        _changed(issue)


@transaction.atomic
def edit_many(
    repository: Repository, seen: Mapping[int, str], stage: str, severity: str
) -> tuple[int, int]:
    """`seen` has each card's status. Returns how many changed, and how many others had moved."""
    found = list(repository.issues.filter(id__in=seen))
    chosen = [issue for issue in found if not stage or issue.status in (seen[issue.pk], stage)]
    for issue in chosen:
        if stage:
            move(issue, stage, issue.status)
        if severity and issue.severity != severity:
            _edit(issue, _checked({"severity": severity}))
    repository.announce_change()
    return len(chosen), len(found) - len(chosen)


def shown(issue: Issue) -> dict[str, str]:
    values = {name: as_text(issue.fields.get(name)) for name in TEXT_FIELDS}
    return values | {"symptom": issue.symptom, "severity": issue.severity}


@transaction.atomic
def publish(repository: Repository) -> Landing:
    waiting = repository.landings.filter(
        kind=Landing.Kind.ISSUES, status=Landing.Status.PENDING
    ).first()
    return waiting or request_write(repository, Landing.Kind.ISSUES, {})


def publish_if_quiet(repository: Repository) -> Landing | None:
    edited = repository.issues.filter(UNPUBLISHED).exclude(file__in=repository.uncommitted_issues)
    latest = edited.aggregate(at=Max("edited_at"))["at"]
    return (
        publish(repository)
        if latest and timezone.now() - latest > QUIET and not repository.error
        else None
    )


def commit_file(repository: Repository, path: str) -> Landing:
    if path not in repository.uncommitted_issues:
        raise Refused(say("%(file)s has nothing uncommitted now.", file=path[:200]))
    return request_write(repository, Landing.Kind.ISSUES, {"commit_first": path})


def _file_for(skill: Skill) -> str:
    """Its own file, or else the shared one that has its other issues."""
    own = layout.join(skill.path, layout.ISSUES)
    known = next(
        (path for path in skill.repository.issue_stamps if path.lower() == own.lower()), None
    )
    return known or skill.issues.order_by("id").values_list("file", flat=True).last() or own


def _status(issue: Issue, status: str) -> dict[str, Any]:
    cleared = dict.fromkeys(key for key in ("fixed_by", "fixed_at") if issue.fields.get(key))
    fixed = {"fixed_at": timezone.localdate().isoformat()} if status == "fixed" else {}
    return {"status": status, **cleared, **fixed}


def _edit(issue: Issue, values: issues.Fields) -> None:
    if (
        len(as_text({**issue.fields, **values})) > limits.ISSUE_CHARACTERS // 2
        and "seen_again" in values
    ):
        raise Refused(say("This issue's line is full. Log a new issue."))
    issue.edit(values)


def _changed(issue: Issue) -> Issue:
    count_recurrence(issue.repository, [issue.subject])
    issue.repository.announce_change()
    issue.refresh_from_db()
    return issue


def _checked(typed: Mapping[str, str]) -> dict[str, str]:
    values = {name: checked(name, text) for name, text in typed.items()}
    if values.get("symptom") == "":
        raise BadInput(say("Say what went wrong."))
    if values.get("severity", "low") not in issues.SEVERITIES:
        raise BadInput(
            say("The severity is one of: %(words)s.", words=", ".join(issues.SEVERITIES))
        )
    return values
