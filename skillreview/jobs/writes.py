"""The commit for a write that is no decision."""

from django.utils import timezone

from skillreview.decisions import cases
from skillreview.decisions.draft import Changes, Draft
from skillreview.decisions.results import Measured, logged
from skillreview.models import Landing, Repository
from skillreview.vcs.objects import Person


def build(repository: Repository, landing: Landing) -> tuple[str, str]:
    write = {"case": _case, "results": _results}[landing.kind]
    with repository.mirror.objects() as objects:
        draft = Draft(repository.mirror, objects, repository.tip, writes=True)
        changes, message = write(draft, landing)
        author = Person(landing.reviewer_name, landing.reviewer_email)
        draft.add(changes, f"{message}\n", author, timezone.localtime())
    return repository.indexed_branch, draft.head


def _case(draft: Draft, landing: Landing) -> tuple[Changes, str]:
    edit = cases.CaseEdit(**landing.details["edit"])
    case, changes = cases.save(draft, edit)
    landing.details["case"] = case.id
    landing.save(update_fields=["details"])
    return changes, f"{'Extend' if edit.case else 'Add'} case {case.id} of {edit.skill_name}"


def _results(draft: Draft, landing: Landing) -> tuple[Changes, str]:
    repository = landing.repository
    changes: Changes = {}
    logs = {*repository.local_logs, *repository.deleted_logs}
    for folder, found in landing.details.items():
        about = {
            "skill": found["name"],
            "version": found["version"],
            "reviewer": landing.reviewer_name,
        }
        results = [Measured(*row) for row in found["results"]]
        if draft.has_skill(folder):
            changes |= logged(draft, folder, results, about, timezone.localtime(), logs)
    return changes, "Record eval results"
