"""Logging real uses, and asking for a skill to be retired."""

from collections.abc import Mapping

from django.db import transaction

from skillreview.actions import issues
from skillreview.actions.typed import checked
from skillreview.actions.writes import request_write
from skillreview.formats import layout
from skillreview.messages import BadInput, Refused, say
from skillreview.models import Issue, Landing, Repository, Skill, Use


def log_use(
    repository: Repository, skill: Skill | None, outcome: str, typed: Mapping[str, str]
) -> Use:
    """`typed` has the task, and may have its context, a note and the version that was used."""
    values = {name: checked(name, text) for name, text in typed.items()}
    if not values.get("task"):
        raise BadInput(say("Say what the task was."))
    if skill and outcome not in (Use.Outcome.SUCCESS, Use.Outcome.FAILURE):
        raise BadInput(say("Say how it went: success or failure."))
    values["version"] = (
        (values.get("version") or skill.version).removeprefix("v")[:100] if skill else ""
    )
    use = repository.uses.create(
        skill=skill, outcome=outcome if skill else Use.Outcome.UNCOVERED, **values
    )
    repository.announce_change()
    return use


@transaction.atomic
def as_issue(use: Use) -> Issue:
    use.refresh_from_db()
    if use.skill is None or use.outcome != Use.Outcome.FAILURE:
        raise Refused(say("Only a failed use of a skill can become an issue."))
    if use.issue_key and (known := use.skill.issues.filter(key=use.issue_key).first()):
        return known
    source = ", ".join(filter(None, ["use", use.version, use.context]))
    typed = {"symptom": use.note or use.task, "task_type": use.task, "source": source[:200]}
    issue = issues.log(use.skill, typed)
    use.issue_key = issue.key
    use.save(update_fields=["issue_key"])
    return issue


def retire(skill: Skill, into: Skill | None, reason: str) -> Landing:
    if skill.path == layout.ROOT:
        raise Refused(say("This skill is the whole repository, so it cannot be retired here."))
    if into == skill:
        raise BadInput(say("A skill cannot be merged into itself."))
    details = {"skill": skill.pk, "into": into and into.pk, "reason": checked("reason", reason)}
    return request_write(skill.repository, Landing.Kind.RETIRE, details)
