"""What a study must run, and what that would cost."""

from collections.abc import Callable

from skillreview.library.exam import Pair
from skillreview.llm import run_questions
from skillreview.models import ModelSettings, Repository, Round, Skill, Study
from skillreview.reports import case_work, estimates
from skillreview.reports.ledger import Ledger
from skillreview.reports.studies import pruning, routing, transfer
from skillreview.reports.studies.work import Piece
from skillreview.vcs.objects import Objects

_PLANS: dict[str, Callable[[Objects, Study, str | None], list[Piece]]] = {
    Study.Kind.PRUNE: pruning.pieces,
    Study.Kind.ROUTING: routing.pieces,
    Study.Kind.TRANSFER: transfer.pieces,
}


def prepared(
    objects: Objects,
    repository: Repository,
    kind: str,
    skill: Skill | None = None,
    round: Round | None = None,
) -> Study:
    """Of the library as it is now, and not yet saved."""
    study = Study(repository=repository, kind=kind, skill=skill, round=round, commit=repository.tip)
    if kind == Study.Kind.ROUTING:
        study.options = routing.options(objects, repository, skill, round)
    elif skill:
        study.digest = skill.digest
        study.options = transfer.options(objects, skill) if kind == Study.Kind.TRANSFER else {}
    return study


def pieces(objects: Objects, study: Study, part: str | None = None) -> list[Piece]:
    """Raises Refused where the study could tell nothing."""
    plan = _PLANS.get(study.kind)
    return (
        [each for each in plan(objects, study, part) if part in (None, each.part)] if plan else []
    )


def estimate(objects: Objects, study: Study) -> estimates.Estimate:
    settings = ModelSettings.load()
    if study.kind == Study.Kind.NEW_SKILL:
        question = run_questions.drafting_skill(study.options["name"], study.options["tasks"])
        return estimates.for_one_call(settings, settings.proposer, question.size)
    found = pieces(objects, study)
    ledger, work = Ledger(study.repository), []
    for repeats in {piece.repeats for piece in found}:
        pairs = {p.sitting.key: Pair(None, p.sitting) for p in found if p.repeats == repeats}
        order = case_work.Order("", "", repeats=repeats)
        work += case_work.outstanding(ledger, settings, order, list(pairs.values()))
    if study.kind == Study.Kind.PRUNE:
        work += pruning.retests(found)
    return estimates.for_cases(settings, work)
