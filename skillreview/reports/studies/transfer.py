"""A skill against three cheaper things, on each kind of case."""

from dataclasses import replace
from typing import Any

from skillreview.formats.cases import TRANSFER_KINDS
from skillreview.library.exam import Exam, Sitting, lift_pairs
from skillreview.library.snapshot import Revision, Snapshot
from skillreview.messages import Refused, say
from skillreview.method.lift import Lift
from skillreview.method.pruning import LEAST_CASES
from skillreview.models import Skill, Study
from skillreview.reports import skills
from skillreview.reports.ledger import Ledger, Run
from skillreview.reports.studies.work import Piece, exam_of
from skillreview.vcs.objects import Objects

SAMPLES = 3
USES_SUMMARISED = 30
CONDITIONS = ("skill", "none", "summaries", "best_of")


def options(objects: Objects, skill: Skill) -> dict[str, Any]:
    """Frozen with the study, so that a use logged meanwhile changes nothing."""
    uses = skill.uses.all()[:USES_SUMMARISED]
    lines = (" ".join(f"- {u.task} [{u.context}] {u.outcome}. {u.note}".split()) for u in uses)
    old = skills.baseline(objects, skill)
    today = Revision(objects, skill.repository.tip).skill(skill.path)
    differs = old and old.library and old.file_name and old.digests.content != today.digests.content
    return {
        "summaries": "\n".join(lines),
        "baseline": [old.library.commit, old.folder] if old and old.library and differs else None,
    }


def conditions(objects: Objects, study: Study) -> dict[str, list[Sitting]]:
    exam = exam_of(objects, study)
    loaded = [pair.after for pair in lift_pairs(exam)]
    loaded += [
        each
        for each in exam.sittings(exam.skill)
        if each.source == "chain"
        and each.case.prompt
        and (each.case.asks_model or not each.case.needs_opinion)
    ]
    if len(loaded) < LEAST_CASES:
        raise Refused(
            say(
                "There are too few cases to tell. It takes %(least)s with a prompt that "
                "a model can "
                "answer, and it has %(count)s.",
                least=LEAST_CASES,
                count=len(loaded),
            )
        )
    alone = [replace(each, source="model", case=replace(each.case, chain=())) for each in loaded]
    found = {"skill": loaded, "none": [replace(each, with_skill=False) for each in alone]}
    if summaries := study.options["summaries"]:
        found["summaries"] = [replace(each, version=_notes(exam, summaries)) for each in alone]
    found["best_of"] = found["none"]
    if baseline := study.options["baseline"]:
        old = Revision(objects, baseline[0]).skill(baseline[1])
        old = Snapshot(objects, exam.skill.folder, old.listing, exam.skill.library)
        found["best_of"] = [replace(each, version=old) for each in loaded]
    return found


def pieces(objects: Objects, study: Study, part: str | None = None) -> list[Piece]:
    found = conditions(objects, study)
    if found["best_of"] is found["none"]:
        del found["none"]  # it is the first of the samples
    return [
        Piece(sitting.case.id, sitting, SAMPLES if name == "best_of" else 1)
        for name, sittings in found.items()
        for sitting in sittings
    ]


def result(objects: Objects, study: Study) -> dict[str, Any]:
    found = conditions(objects, study)
    ledger = Ledger(study.repository, (each for sittings in found.values() for each in sittings))
    groups = []
    for kind in ("all", *TRANSFER_KINDS):
        passes = {
            name: [
                _passes(ledger.run(each), SAMPLES if name == "best_of" else 1)
                for each in sittings
                if kind in ("all", each.case.transfer)
            ]
            for name, sittings in found.items()
        }
        cells = {name: _cell(passes["skill"], passes.get(name, [])) for name in CONDITIONS}
        cells["skill"] |= {"lift": None, "interval": None}
        groups.append({"kind": kind, "cases": len(passes["skill"]), "conditions": cells})
    return {
        "groups": groups,
        "samples": SAMPLES,
        "sampled": "baseline" if study.options["baseline"] else "none",
        "has_summaries": "summaries" in found,
        "runner": ", ".join(sorted({ledger.run(each).runner for each in found["none"]} - {""})),
    }


def _notes(exam: Exam, summaries: str) -> Snapshot:
    """The summaries, given to the runner in the skill's place."""
    objects = exam.skill.objects
    entry = objects.stage(f"# Notes on past runs\n\n{summaries}\n".encode())
    return Snapshot(objects, exam.skill.folder, {"SKILL.md": entry})


def _passes(run: Run, samples: int) -> bool | None:
    """Whether any sample passes, as if something could tell which: the most that sampling gives."""
    results = [graded.attempt.result for graded in run.repeats[:samples]]
    is_once = run.sitting.is_free and not run.sitting.case.asks_model
    if "pass" in results:
        return True
    return False if results == ["fail"] * (1 if is_once else samples) else None


def _cell(skill: list[bool | None], other: list[bool | None]) -> dict[str, Any]:
    both = [pair for pair in zip(skill, other, strict=False) if None not in pair]
    passes = (sum(bool(pair[side]) for pair in both) for side in (0, 1))
    lift = Lift(len(both), *passes) if len(both) >= LEAST_CASES else None
    return {
        "passed": other.count(True),
        "measured": len(other) - other.count(None),
        "lift": lift.difference if lift else None,
        "interval": lift.interval if lift else None,
    }
