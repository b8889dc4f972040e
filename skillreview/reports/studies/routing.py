"""Trigger prompts put to all the descriptions at once, and which skill took each."""

from dataclasses import replace
from typing import Any

from skillreview.library.exam import Catalogue, Exam, Sitting
from skillreview.library.snapshot import Revision
from skillreview.messages import Refused, say
from skillreview.method import overlap, triage
from skillreview.models import Repository, Round, Skill, Study
from skillreview.reports import review, skills
from skillreview.reports.ledger import Ledger
from skillreview.reports.studies.work import Piece
from skillreview.vcs.objects import Objects

MOST_LISTED = 500
MOST_NEIGHBOURS = 20  # whose prompts a round's new description is tried on
LONGEST_DESCRIPTION = 1_024


def changes_description(versions: review.Versions) -> bool:
    return versions.before.introduction != versions.after.introduction


def options(
    objects: Objects, repository: Repository, skill: Skill | None, round: Round | None
) -> dict[str, Any]:
    """For the library, for one skill's prompts, or for a round's two descriptions."""
    versions = review.versions(objects, round) if round else None
    if round and not (versions and changes_description(versions)):
        raise Refused(say("This round changes no name or description, so no prompt would move."))
    library = skills.library(repository).exclude(description="").order_by("-trigger_count", "path")
    rows = list(library.values_list("path", "name", "description", "trigger_count"))
    if skill and (versions or len(rows) > MOST_LISTED):
        own = overlap.claims(versions.after.introduction[1] if versions else skill.description)
        rows.sort(
            key=lambda row: (row[0] != skill.path, -triage.likeness(own, triage.terms(row[2])))
        )
    listed = rows[:MOST_LISTED]
    asked = [path for path, *_, prompts in listed if prompts]
    if skill:
        others = [path for path in asked if path != skill.path]
        asked = [skill.path, *others[: MOST_NEIGHBOURS if round else 0]]
    found = {"catalogue": sorted(row[:3] for row in listed), "skills": asked, "of": len(rows)}
    return found | ({"sides": [side.introduction for side in versions]} if versions else {})


def pieces(objects: Objects, study: Study, part: str | None = None) -> list[Piece]:
    catalogues, found = _catalogues(study), []
    for path in study.options["skills"] if part is None else [part]:
        for sitting in _prompts(objects, study, path):
            found += [Piece(path, replace(sitting, catalogue=each)) for each in catalogues]
    if not found and part is None:
        raise Refused(
            say("There are no trigger prompts to route. They go in evals/trigger-eval.json.")
        )
    return found


def result(objects: Objects, study: Study) -> dict[str, Any]:
    found, sides = pieces(objects, study), len(_catalogues(study))
    ledger, rows, runners = Ledger(study.repository, (piece.sitting for piece in found)), [], set()
    for start in range(0, len(found), sides):
        runs = [ledger.run(piece.sitting) for piece in found[start : start + sides]]
        # An empty path is no skill, and None is no answer.
        taken = [
            "".join(run.repeats[0].trial.tools or ()) if run.has_output else None for run in runs
        ]
        case, owner = runs[0].sitting.case, found[start].part
        row = {
            "skill": owner,
            "id": case.id,
            "prompt": case.prompt[:1_000],
            "should_trigger": bool(case.checks[0].value),
            "taken_by": taken[-1],
            "result": runs[-1].standing.result,
        }
        if study.skill and study.round:
            row |= {"before": taken[0], "change": _change(study.skill.path, row, *taken)}
        rows.append(row)
        runners.add(runs[-1].runner)
    return {
        "prompts": sorted(rows, key=lambda row: (not row.get("change"), row["result"] == "pass")),
        "listed": len(study.options["catalogue"]),
        "of": study.options["of"],
        "runner": ", ".join(sorted(runners - {""})),
    }


def descriptions(repository: Repository) -> set[tuple[str, str, str]]:
    library = skills.library(repository).exclude(description="").order_by()
    return set(library.values_list("path", "name", "description"))


def is_outdated(study: Study, now: set[tuple[str, str, str]]) -> bool:
    then = set(map(tuple, study.options["catalogue"]))
    return len(now) != study.options["of"] or not then <= now


def _change(path: str, row: dict[str, Any], before: str | None, after: str | None) -> str:
    if before is None or after is None or (before == path) == (after == path):
        return ""
    is_its_own = row["skill"] == path and row["should_trigger"]
    # That a neighbour must not take a prompt does not say who should.
    is_free = row["skill"] != path and not row["should_trigger"]
    if after == path:
        return "wins" if is_its_own or is_free else "steals"
    return "loses" if is_its_own else "gives up"


def _catalogues(study: Study) -> list[Catalogue]:
    listed = tuple((path, name, about) for path, name, about in study.options["catalogue"])
    if not study.skill or not study.round:
        return [listed]
    path = study.skill.path
    others = [entry for entry in listed if entry[0] != path]
    return [
        tuple(sorted([*others, *[(path, name, about[:LONGEST_DESCRIPTION])] * bool(about)]))
        for name, about in study.options["sides"]
    ]


def _prompts(objects: Objects, study: Study, path: str) -> list[Sitting]:
    exam = Exam(Revision(objects, study.commit).skill(path))
    return [each for each in exam.sittings(exam.skill) if each.source == "routing"]
