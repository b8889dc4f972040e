"""The work in git for a request that is no decision."""

from collections.abc import Callable

from django.utils import timezone

from skillreview.decisions import cases, editing, issue_files, readiness
from skillreview.decisions.draft import Changes, Draft
from skillreview.decisions.results import Measured, logged
from skillreview.jobs import board, retiring
from skillreview.jobs.submit import propose
from skillreview.jobs.sync import sync
from skillreview.messages import Refused, say
from skillreview.models import Landing, Origin, Repository, Round, Source, State
from skillreview.models.repository import acting_as


def build(repository: Repository, landing: Landing) -> tuple[str, str]:
    if (path := landing.details.get("commit_first")) in repository.uncommitted_issues:
        repository.user_repository.commit_file(path, "Add logged issues", landing.reviewer)
        sync(repository)
    with repository.mirror.objects() as objects, acting_as(landing.reviewer):
        draft = Draft(repository.mirror, objects, repository.tip, writes=True)
        _WRITES[landing.kind](draft, landing)
    return repository.indexed_branch, draft.head


def _commit(draft: Draft, landing: Landing, changes: Changes, message: str) -> None:
    draft.add(changes, f"{' '.join(message.split())}\n", landing.reviewer, timezone.localtime())


def _case(draft: Draft, landing: Landing) -> None:
    edit, repository = cases.CaseEdit(**landing.details["edit"]), landing.repository
    case, changes = cases.save(draft, edit)
    landing.details["case"] = case.id
    if issue := repository.issues.filter(pk=landing.details.get("issue")).first():
        ids = ",".join(dict.fromkeys([*issue.case_ids, case.id]))
        edits = {issue.file: {issue.key: {"converted_to_eval": True, "eval_id": ids}}}
        landing.details["issue_edits"] = edits
        board.add_commit(draft, landing)
        changes |= issue_files.edited(draft, repository.without_uncommitted(edits))
    landing.save(update_fields=["details"])
    _commit(
        draft,
        landing,
        changes,
        f"{'Extend' if edit.case else 'Add'} case {case.id} of {edit.skill_name}",
    )


def _results(draft: Draft, landing: Landing) -> None:
    changes: Changes = {}
    for folder, found in landing.details.items():
        about = {
            "skill": found["name"],
            "version": found["version"],
            "reviewer": landing.reviewer_name,
        }
        results = [Measured(*row) for row in found["results"]]
        if draft.has_skill(folder):
            changes |= logged(
                draft, folder, results, about, timezone.localtime(), landing.repository.taken_paths
            )
    _commit(draft, landing, changes, "Record eval results")


def _scaffold(draft: Draft, landing: Landing) -> None:
    skill = landing.repository.skills.get(pk=landing.details["skill"])
    if draft.has_skill(skill.path):
        changes = readiness.scaffold(
            draft,
            skill.path,
            skill.name,
            timezone.localdate(),
            landing.repository.taken_paths,
            skill.issues.exists(),
        )
        _commit(draft, landing, changes, f"Add the missing bookkeeping files of {skill.name}")


def _yardstick(draft: Draft, landing: Landing) -> None:
    """Goals and test prompts that a person confirmed at a run's checkpoint."""
    changes: Changes = {}
    for each in landing.details["skills"]:
        skill = landing.repository.skills.get(pk=each["skill"])
        if draft.has_skill(skill.path):
            changes |= cases.with_goal_and_prompts(
                draft, skill.path, skill.name, each["goal"], each["prompts"]
            )
    _commit(draft, landing, changes, "Save the goals and test prompts of a run")


def _submit(draft: Draft, landing: Landing) -> None:
    """Makes a round of a sketch. Its commit stays in the mirror, so the branch does not move."""
    repository, details = landing.repository, landing.details
    skill = repository.skills.get(pk=details["skill"])
    if not skill.is_present:
        raise Refused(
            say("%(folder)s has been deleted or moved. Nothing was written.", folder=skill.path)
        )
    own = Draft(draft.mirror, draft.objects, draft.head, writes=True)
    files, conflicts = editing.lay_over(own, own.skill(skill.path), details["files"])
    if unseen := [file for token, file in conflicts.items() if token not in details["overrides"]]:
        raise Refused(
            say(
                "%(file)s has changed in git at the same place. Look at the diff again.",
                file=unseen[0],
            )
        )
    round = propose(own, skill, files, details["hypothesis"], details["dimensions"])
    amended = Round.objects.filter(
        skill=skill, key=details["hypothesis"].get("amends"), origin=Origin.SUBMIT
    )
    if amended.dismissable().exclude(pk=round.pk).update(is_dismissed=True):
        amended.settle(by=landing.reviewer_name)
    if (first := amended.filter(source=Source.UPKEEP).first()) and (
        retirement := first.follower(State.REVIEW)
    ):  # a merge goes on with its amended first round
        Round.objects.filter(pk=round.pk).update(source=Source.UPKEEP)
        retirement.set_hypothesis(retirement.hypothesis | {"follows": round.key})
        retirement.save()
    skill.sketches.filter(pk=details["sketch"]).delete()
    details["round"] = round.key
    landing.save(update_fields=["details"])


def _retire(draft: Draft, landing: Landing) -> None:
    """Its rounds stay in the mirror too."""
    details, skills = landing.details, landing.repository.skills
    into = skills.get(pk=details["into"]) if details["into"] else None
    rounds = retiring.propose(
        draft.objects, skills.get(pk=details["skill"]), into, details["reason"]
    )
    details |= {"round": rounds[0].key, "rounds": [round.key for round in rounds]}
    landing.save(update_fields=["details"])


_WRITES: dict[str, Callable[[Draft, Landing], None]] = {
    Landing.Kind.CASE: _case,
    Landing.Kind.RESULTS: _results,
    Landing.Kind.ISSUES: board.add_commit,
    Landing.Kind.SCAFFOLD: _scaffold,
    Landing.Kind.YARDSTICK: _yardstick,
    Landing.Kind.SUBMIT: _submit,
    Landing.Kind.RETIRE: _retire,
}
